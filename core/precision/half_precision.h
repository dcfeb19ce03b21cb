#pragma once

#include "core/rewrite/rewrite.h"

#include <unordered_set>

namespace graft {

/// Computes in float16 what the model does in float32, wherever the op allows. The inputs and outputs of the model and
/// of its bodies stay float32, and so do the nodes in `kept`, with all that is inside them.
void convertToHalf(Rewrite& work, std::unordered_set<NodeId> kept);

} // namespace graft
