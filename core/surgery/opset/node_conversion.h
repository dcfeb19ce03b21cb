#pragma once

#include "core/infer/shapes.h"
#include "core/model/transaction.h"

namespace graft {

/// Rewrites a node that is in the form of opset `from` into that of the opset which its graph imports for its domain.
/// Its outputs stay the same values, though other nodes may come to make them. Throws, naming the node and the cause,
/// where there is no such form, or where it depends on a rank or type that `shapes` do not give.
void convertNode(Transaction& transaction, NodeId id, int from, const Shapes& shapes = {});

/// Those of the default domain among the nodes and in their bodies.
void convertNodes(Transaction& transaction, std::vector<NodeId> nodes, int from, const Shapes& shapes = {});

} // namespace graft
