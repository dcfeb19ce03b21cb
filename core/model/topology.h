#pragma once

#include "core/model/model.h"

namespace graft {

// Questions about scope and order. Nothing here recurses along edges.

/// The graph around a body; none for the main graph and functions.
GraphId outerGraph(const Model& model, GraphId graph);
/// The main graph or the function that `graph` lies in.
GraphId outermostGraph(const Model& model, GraphId graph);
int nestingDepth(const Model& model, GraphId graph);
/// Whether `inner` is `outer` or lies inside it.
bool isWithin(const Model& model, GraphId inner, GraphId outer);
/// `node` if it is in `graph`, else the node of `graph` whose body holds it.
NodeId ancestorIn(const Model& model, NodeId node, GraphId graph);
/// The value that `name` means in `graph`, if any.
ValueId findVisible(const Model& model, GraphId graph, std::string_view name);
/// The values of that name which a value of `graph` would clash with: in it, around it and inside it.
std::vector<ValueId> valuesInReach(const Model& model, GraphId graph, std::string_view name);
/// The graph and the bodies inside it, at any depth.
std::vector<GraphId> graphsWithin(const Model& model, GraphId graph);
/// Throws unless nodes of `graph` can refer to `value` by its name.
void requireInScope(const Model& model, ValueId value, GraphId graph);

/// Outer values that a body, or a body inside it, reads. Each once.
std::vector<ValueId> captures(const Model& model, GraphId body);
/// A node's inputs, then what its bodies capture. No absent slots.
std::vector<ValueId> dependencies(const Model& model, NodeId node);
/// The nodes of the value's own graph that depend on it, directly or through a body. Each once.
std::vector<NodeId> usersInGraph(const Model& model, ValueId value);

std::size_t positionOf(const Model& model, NodeId node);
bool isSorted(const Model& model, GraphId graph);
/// `start` and the nodes that it depends on, leaving out those that come before `limit`. In file order.
std::vector<NodeId> upstreamFrom(const Model& model, NodeId start, NodeId limit);
bool wouldMakeCycle(const Model& model, ValueId value, NodeId user);

struct TopologicalOrder {
    /// Every node, after those that feed it, and otherwise in file order.
    std::vector<NodeId> nodes;
    /// The nodes that lie on a cycle, which no order can satisfy.
    std::vector<NodeId> cyclic;
};
TopologicalOrder topologicalOrder(const Model& model, GraphId graph);

std::vector<ValueId> outputsOf(const Model& model, GraphId graph);
/// The bodies of a node, or the function that it calls.
std::vector<GraphId> innerGraphs(const Model& model, const Node& node);

/// The local function that a node calls, if any.
GraphId calledFunction(const Model& model, const Node& node);
bool callsLocalFunction(const Model& model, NodeId id);
/// The version at which `graph` imports `domain`, or 0.
int opsetOf(const Model& model, GraphId graph, std::string_view domain);

} // namespace graft
