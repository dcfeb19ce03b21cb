#pragma once

#include "ui/workspace/workspace.h"

namespace graft {

// Each of these goes to the graph that holds something, unfolds what hides it, selects it and brings it into sight.
// Where that takes a new layout, it happens once the layout has arrived.

void reveal(Workspace& workspace, NodeId id);
void reveal(Workspace& workspace, ValueId id);
/// A group of the graph in view.
void reveal(Workspace& workspace, GroupId id);
/// For a box that the scene has already.
void revealBox(Workspace& workspace, BoxKey key);
/// Selects those that lie in the graph in view, or if none does, those in the graph of the first.
void revealNodes(Workspace& workspace, const std::vector<NodeId>& nodes);
/// The node or input that gave a value one of its dimensions. A notice names it.
void revealOrigin(Workspace& workspace, ValueId id, std::size_t axis);
/// Leaves a body or function. For a body, that reveals the node which holds it.
void leaveGraph(Workspace& workspace);

} // namespace graft
