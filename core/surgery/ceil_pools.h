#pragma once

#include "core/model/transaction.h"

namespace graft {

/// Whether ONNX's shape rule and its runtime may give a pool with `ceil_mode` different sizes. Before opset 22 the rule
/// counts a last window that starts in the padding, and the runtime drops it. The runtime's loader goes by the rule, so
/// once a rewrite makes the sizes around such a pool known, the model is refused.
bool hasDisputedSize(const Node& pool);

/// Gives a pool with `ceil_mode` the padding at the end with which it has the same windows without.
void padInsteadOfCeil(onnx::NodeProto& pool);

/// Does that for each pool of a disputed size, where it keeps the results.
void settleDisputedPools(Transaction& transaction, std::span<const GraphId> graphs);

} // namespace graft
