#pragma once

#include "core/infer/shapes.h"
#include "core/model/transaction.h"

namespace graft {

/// Whether ONNX defines the node's op by other ops.
bool hasDefinition(const Model& model, NodeId id);
/// Replaces the node by that definition, in the form of the graph's opset. Throws where that cannot be done.
void expandOp(Transaction& transaction, NodeId id, const Shapes& shapes);
/// Whether a Split goes by `num_outputs` along an axis whose size is no number, nor known to be a multiple of that.
bool maySplitUnevenly(const Node& split, const Shapes& shapes);

/// Replaces the node by older ops, where we know a shorter way than ONNX's definition or it has none. False if not.
bool spellOut(Transaction& transaction, NodeId id, const Shapes& shapes);

} // namespace graft
