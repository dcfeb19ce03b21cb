#pragma once

#include "core/rewrite/sizes/size_trace.h"

namespace graft {

// What the walk does at a node whose inputs have probes. Each rule mends what hard-codes an old size, or blocks the
// trace. `node` is a copy, since a mend replaces the record.
using SizeRule = void (*)(SizeTrace& trace, NodeId id, const Node& node);

/// Walks the main graph and all that it leads into.
void traceSizes(SizeTrace& trace);

// reshapes.cpp
/// Reshape, Flatten, Squeeze and Unsqueeze.
void followReshape(SizeTrace& trace, NodeId id, const Node& node);
/// The sizes that a tensor of shape `old` has if it holds the elements of one of shape `dims`. Empty if that cannot be
/// told.
Formulas reshapedTo(SizeTrace& trace, NodeId id, const Formulas& dims, const Merges& merges, const Dims& old);
/// The parts of a merged axis, or the size itself.
Formulas factorsOf(const SizeTrace& trace, const Formula& size, const Merges& merges);

// windows.cpp
/// A size that has been seen, that was `old`, and that comes from the same input sizes as `source` or, if that is
/// fixed, lies on the same axis. Unknown if there is none.
Formula sizeSeenAs(const SizeTrace& trace, std::int64_t old, const Formula& source, std::int64_t axis);
/// The size that an axis of 1 had before it was pooled or reduced, if that was `old`. Unknown otherwise.
Formula sizeBeforePooling(const SizeTrace& trace, ValueId id, std::size_t axis, std::int64_t old);
void followPool(SizeTrace& trace, NodeId id, const Node& node);
void followPadding(SizeTrace& trace, NodeId id, const Node& node);
void followResize(SizeTrace& trace, NodeId id, const Node& node);

// axis_rules.cpp
void followSlice(SizeTrace& trace, NodeId id, const Node& node);
void followSplit(SizeTrace& trace, NodeId id, const Node& node);
void followGather(SizeTrace& trace, NodeId id, const Node& node);
/// Expand and Tile.
void followExpand(SizeTrace& trace, NodeId id, const Node& node);
void followScalar(SizeTrace& trace, NodeId id, const Node& node);
/// What an opset has as an attribute or as a constant input. None if it is computed, and `otherwise` if it is left out.
std::optional<Dims> listOf(const SizeTrace& trace, const Node& node, const char* attribute, std::size_t slot,
                           Dims otherwise = {});
/// The axes that a reduction works on, from 0. None if they are not known.
std::optional<Dims> reducedAxes(const SizeTrace& trace, const Node& node);

// size_literals.cpp
/// For arithmetic and bounds, after followScalar() has mended what it can.
void refuseNumbersMadeOfSizes(SizeTrace& trace, NodeId id, const Node& node);
/// For the gathers and scatters.
void refuseFixedIndices(SizeTrace& trace, NodeId id, const Node& node);
void refuseFixedGrid(SizeTrace& trace, NodeId id, const Node& node);
/// A TopK that sorts a whole axis, and a DFT of all of one.
void followLength(SizeTrace& trace, NodeId id, const Node& node);
/// The ops that are told the size of the map that they make: Col2Im, AffineGrid and MaxUnpool.
void followMapSize(SizeTrace& trace, NodeId id, const Node& node);

// batch_rules.cpp
void followScatter(SizeTrace& trace, NodeId id, const Node& node);
/// For the ops of ai.onnx.ml, which read a vector as the features of one sample.
void giveSamplesRows(SizeTrace& trace, NodeId id, const Node& node);
void keepSamplesApart(SizeTrace& trace, NodeId id, const Node& node);

// traced_operands.cpp
/// Where the sizes of a node's inputs must agree, and one has an old size as a number, makes that one follow.
void fitOperands(SizeTrace& trace, NodeId id, const Node& node);
/// Sentences on a constant that holds the old size of a value, and on the command that changes it. May be empty.
std::string constantToChange(const SizeTrace& trace, NodeId id);

// traced_constants.cpp
/// Gives the input of a node, a constant, the `wanted` sizes where those are known, if the constant has a pattern that
/// goes on at any size: it is the same all along the axis, or is one of constant_patterns.h. False if it has none.
bool extendConstant(SizeTrace& trace, NodeId id, std::size_t slot, const Formulas& wanted, const Merges& merges = {});

} // namespace graft
