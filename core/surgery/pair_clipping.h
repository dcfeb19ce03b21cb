#pragma once

#include "core/infer/shapes.h"
#include "core/surgery/graph_writer.h"

namespace graft {

/// Clips `source` to the range of a QuantizeLinear of `model`, which is the model before any pair was removed. Returns
/// `source` if its input is known to lie in that range. Throws if the range is not constant.
ValueId clipAsPair(GraphWriter& graph, ValueId source, const Model& model, const Shapes& shapes, NodeId quantise);

} // namespace graft
