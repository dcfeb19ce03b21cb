#pragma once

#include "core/formula/formula.h"
#include "core/infer/shapes.h"

namespace graft {

/// What some nodes take to store and to run, with their bodies and the functions that they call. A formula is unknown
/// if it has grown too long.
struct Costs {
    /// Of the constants that they read, each once.
    std::uint64_t parameters = 0;
    std::uint64_t weightBytes = 0;
    Formula flops;
    /// Of all that they compute.
    Formula outputBytes;
    /// The most that inputs and computed values hold at one time, if the nodes run in order and reuse no buffer.
    Formula peakBytes;
    /// Which moment has the most depends on the sizes, and `peakBytes` covers them all.
    bool peakIsBound = false;
    /// What the figures leave out: nodes whose work is unknown, and values whose size is.
    std::size_t uncountedNodes = 0;
    std::size_t unsizedValues = 0;
};

/// `nodes` lie in one graph.
Costs costsOf(const Model& model, const Shapes& shapes, std::span<const NodeId> nodes, const Progress& progress = {});

/// With numbers in place of the names that `sizes` has.
Costs costsAt(Costs costs, const DimValues& sizes);

/// Names and texts for "FLOPs" and the two sizes of activations.
std::vector<std::pair<std::string, std::string>> costRows(const Costs& costs);

} // namespace graft
