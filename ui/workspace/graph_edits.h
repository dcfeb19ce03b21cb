#pragma once

#include "ui/workspace/workspace.h"

namespace graft::edits {

// The commands that gestures on the graph in view stand for.

/// `op` is as the add command takes it. Both return the new node, or none if it was refused.
NodeId addOp(Workspace& workspace, const std::string& op, QPointF centre, ValueId input = {}, std::size_t slot = 0);
NodeId addOpOnEdge(Workspace& workspace, const std::string& op, const EdgeRef& edge);
/// On the selected edge, else after the selected box, else unconnected at `centre`.
void addOpAtSelection(Workspace& workspace, const std::string& op, QPointF centre);

/// Whether the node is loose enough to be dropped on an edge.
bool canInsert(const Model& model, NodeId node);
bool insertOnEdge(Workspace& workspace, NodeId node, const EdgeRef& edge);
void connectInput(Workspace& workspace, ValueId value, NodeId node, std::size_t slot);
/// For what the user typed into an input. The name of a value connects it, a literal makes a constant, and nothing
/// disconnects. False if it is refused.
bool setInput(Workspace& workspace, NodeId id, std::size_t slot, const std::string& text);
/// The elements of a constant that is small enough to type, as setInput() takes them.
std::optional<QString> smallConstant(const Model& model, ValueId id);
/// Feeds a graph output, or mends a dangling name.
void connectValue(Workspace& workspace, ValueId value, BoxKey target);

/// Whether any node or group is selected.
bool hasSelectedNodes(const Workspace& workspace);
bool canRemove(const Workspace& workspace);
/// Removes the selected nodes, or cuts the selected edge, or stops the selected outputs being outputs.
void removeSelection(Workspace& workspace, bool bypass);
/// The selected edge's value, or the first output of the selected node.
ValueId selectedValue(Workspace& workspace);
void addSelectionAsOutput(Workspace& workspace);
/// The first body of the node, or the function that it calls.
GraphId innerGraph(const Model& model, NodeId node);

} // namespace graft::edits
