#pragma once

#include "core/rewrite/rewrite.h"

namespace graft {

/// A QuantizeLinear that feeds a DequantizeLinear.
bool startsQdqPair(const Model& model, NodeId id);
/// Either node names a pair. A QuantizeLinear stands for all its pairs.
void removeQdqPairs(Rewrite& work, std::span<const NodeId> nodes);

} // namespace graft
