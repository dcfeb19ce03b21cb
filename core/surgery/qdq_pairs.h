#pragma once

#include "core/surgery/rewrite.h"

namespace graft {

/// A QuantizeLinear that feeds a DequantizeLinear.
bool startsQdqPair(const Model& model, NodeId id);
/// A pair does not only round. It also clips to its range, and quantisers fold a Relu or a Clip into that.
enum class Clipping : std::uint8_t {
    /// All of it is restored, so the model differs by rounding alone.
    All,
    /// Only the ranges of the usual activations are, so the model is as it was before it was quantised.
    OfActivations,
};

/// Either node names a pair. A QuantizeLinear stands for all its pairs.
void removeQdqPairs(Rewrite& work, std::span<const NodeId> nodes, Clipping restored);

} // namespace graft
