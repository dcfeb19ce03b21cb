#pragma once

#include "core/precision/value_ranges.h"

#include <unordered_set>

namespace graft {

/// Whether float16 holds these numbers but for its usual rounding.
bool fitsHalf(const Tensor& tensor);

/// The nodes that must stay in float32, because they read or make a value that in float16 would overflow, vanish or
/// stop being a whole number. That is told from what was measured, and for other inputs than those, from what the ops
/// do.
std::unordered_set<NodeId> nodesNeedingFloat32(const Model& model, const Shapes& shapes, const ValueRanges& ranges,
                                               const Progress& progress);

} // namespace graft
