#pragma once

#include "core/surgery/rewrite.h"

#include <unordered_set>

namespace graft {

/// The nodes that stay float32, with all that is inside them.
struct KeptNodes {
    /// Their large weights are still stored as float16, behind a Cast.
    std::unordered_set<NodeId> computing;
    /// Those of them whose weights stay float32 too.
    std::unordered_set<NodeId> withWeights;
};

/// Computes in float16 what the model does in float32, wherever the op allows. The inputs and outputs of the model and
/// of its bodies stay float32.
void convertToHalf(Rewrite& work, KeptNodes kept);

/// Whether it is worth a Cast to store that input of a node in float16.
bool isLargeWeight(const Model& model, const Use& use);

} // namespace graft
