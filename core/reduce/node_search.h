#pragma once

#include "core/model/model.h"

namespace graft {

/// Whether a model of just these nodes shows the fault.
using ShowsFault = std::function<bool(const std::vector<NodeId>&)>;

/// Tries ever fewer of the nodes, which are of the main graph, in an order in which they can run. The last set that
/// shows the fault is one of which no node can be spared. `suspect` is tried first, and may be absent.
///
/// It finds the shortest start of the graph by halves, and then the shortest end of that, so one faulty node among n
/// takes about log2(n) trials. What remains goes through delta debugging.
void searchNodes(const Model& model, std::vector<NodeId> nodes, NodeId suspect, const ShowsFault& showsFault);

} // namespace graft
