#pragma once

#include "core/model/transaction.h"

namespace graft {

// Steps that several commands share. An output of a graph keeps its name through all of them, because programs
// fetch outputs by name.

/// A node of a standard op with one output, which gets a fresh name unless `output` gives one.
NodeId addNode(Transaction& transaction, GraphId graph, const std::string& opType, ValueId output = {});
/// A value that nothing makes yet, named after the output slot of `node` that will.
ValueId addOutputValue(Transaction& transaction, NodeId node, std::size_t slot);

/// Every node that reads `from` reads `to` instead.
void moveUses(Transaction& transaction, ValueId from, ValueId to);
/// Gives the producer and the users of `output` a fresh value, which is returned, and leaves `output` dangling.
ValueId detachOutput(Transaction& transaction, ValueId output);
/// Makes the dangling graph output `output` carry what `source` does.
void feedOutput(Transaction& transaction, ValueId output, ValueId source);

/// Gives all that reads `from`, the graph's outputs too, `to` instead. The producer of `from` must be gone.
void replaceValue(Transaction& transaction, ValueId from, ValueId to);

/// Who gets the result when a node is put on an edge.
struct SpliceTarget {
    /// Only this user, if it is set.
    NodeId user;
    /// Only the graph's output.
    bool outputOnly = false;
};
/// Puts `node`, through its first input and output, between `value` and its users.
void splice(Transaction& transaction, NodeId node, ValueId value, SpliceTarget target);

/// Into the model, and into the function that holds `graph`, wherever it is missing.
void importDomain(Transaction& transaction, GraphId graph, const std::string& domain, int version);

/// Erases what made `values`, and so on upstream, as far as nothing else uses it. Inputs stay.
void dropUnusedUpstream(Transaction& transaction, std::vector<ValueId> values);
/// Makes the value the last output of its graph.
void appendOutput(Transaction& transaction, ValueId id);
/// The node that holds a body, or the calls of a function.
std::vector<NodeId> nodesReturning(const Model& model, GraphId graph);
/// Gives them an output for each of the graph's. ONNX Runtime crashes on a call with fewer.
void widenNodesReturning(Transaction& transaction, GraphId graph);
/// Through bodies and other functions too, in the model's order.
std::vector<GraphId> functionsCalledBy(const Model& model, std::span<const NodeId> nodes);

/// Changes the node's proto, but for its bodies, which it holds as empty graphs.
void changeNode(Transaction& transaction, NodeId id, const std::function<void(onnx::NodeProto&)>& change);
/// Adds the attribute, or replaces the one of its name.
void putAttribute(onnx::NodeProto& node, onnx::AttributeProto attribute);
void eraseAttribute(onnx::NodeProto& node, std::string_view name);
/// Erases those of `values` that are constants which nothing uses any more.
void dropUnusedConstants(Transaction& transaction, std::span<const ValueId> values);

} // namespace graft
