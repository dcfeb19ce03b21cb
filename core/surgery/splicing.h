#pragma once

#include "core/surgery/graph_writer.h"

#include "core/surgery/rewrite.h"

namespace graft {

/// How the names of a graph that is spliced in meet those around it.
struct Splice {
    /// What each of its inputs stands for; an absent value omits the input. Names that it neither lists nor defines are
    /// looked up in the graph that it joins.
    std::vector<ValueId> inputs;
    /// Values that nothing makes, for its outputs to become. Those that are absent or not given get fresh ones.
    std::vector<ValueId> outputs;
    /// In front of the names of its nodes and values, which also get a number if they are taken.
    std::string prefix;
};

struct Spliced {
    std::vector<NodeId> nodes;
    std::vector<ValueId> outputs;
};

/// Adds the nodes and weights of `source`, whose tensors point to the blobs of the model that it joins. Its declared
/// types are dropped.
Spliced spliceGraph(GraphWriter& writer, onnx::GraphProto source, const Splice& splice);

/// The nodes and ports of a function for one call, with the call's attributes, else the defaults, in place of the
/// references to them at any depth.
onnx::GraphProto boundBody(onnx::FunctionProto function, const onnx::NodeProto& call);

/// Inside a function a call may hand on an attribute that its own caller leaves unset, and `function` then takes its
/// default. That cannot be written once it is inlined, so this throws.
void requireDefaultsKept(const Model& model, NodeId id, const onnx::FunctionProto& function);

/// Replaces a node by a graph that computes its outputs from its inputs. The new names start with the node's.
Spliced replaceByGraph(Transaction& transaction, NodeId id, onnx::GraphProto body);
/// The same for a call of a local function.
Spliced inlineCall(Transaction& transaction, NodeId id);

/// For nodes that a user typed: imports their domains, and throws for an op that ONNX does not have at the opset.
void requireOps(Rewrite& work, std::span<const NodeId> nodes);
/// Throws for a tensor that has not the data that its shape needs, as one that text left out.
void requireTensorData(const Model& model, onnx::GraphProto& graph);

} // namespace graft
