#pragma once

#include "core/infer/shapes.h"

namespace graft::bench {

/// The median milliseconds of a bare oneDNN primitive for each list of nodes: a heavy one, then those fused into it.
/// They run in their order, each with weights of its own and in the layouts that oneDNN prefers, with no reorder.
std::vector<double> barePrimitiveTimes(const Model& model, const Shapes& shapes,
                                       const std::vector<std::vector<NodeId>>& kernels);

} // namespace graft::bench
