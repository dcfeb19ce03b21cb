#pragma once

#include "core/infer/shapes.h"
#include "core/runtime/requests.h"

#include <map>
#include <set>

namespace graft {

using ValueData = std::map<ValueId, Datum>;

/// What one call of a local function gives it.
struct CallBinding {
    GraphId function;
    /// With the defaults, and with no reference left in them.
    std::map<std::string, Shared<onnx::AttributeProto>, std::less<>> attributes;
    /// Inputs of the function that the call leaves out, which map to no value, or gives stored data.
    std::map<ValueId, ValueId> fixedInputs;

    /// Puts the call's attributes in place of references to them.
    void resolve(onnx::NodeProto& node) const;
};

/// What a node is called in a run copy.
std::string runCopyName(NodeId id);
/// The nodes whose such names stand in a text, as in the name that the runtime gives a fused kernel.
std::vector<NodeId> nodesNamedIn(std::string_view text);

/// Makes the models that the runtime runs: a part of one graph, with plain unique node names, weights by reference,
/// and no declared shapes unless it is to be optimised.
class RunCopier {
public:
    /// Weights that no path leads to any more are copied into `scratch`.
    RunCopier(const Model& model, const Shapes& shapes, std::filesystem::path scratch);

    /// Runs `nodes` on what they need of `known`. Weights and Constant nodes that they need come along.
    /// `call` is for nodes inside a function.
    RuntimeRequest request(std::span<const NodeId> nodes, const ValueData& known, std::span<const ValueId> fetch,
                           const RuntimeOptions& options = {}, const CallBinding* call = nullptr);
    /// The model of such a request, with its blob markers still in it. Its feeds and fetches go into `feedsAndFetch`.
    onnx::ModelProto part(std::span<const NodeId> nodes, const ValueData& known, std::span<const ValueId> fetch,
                          const CallBinding* call, RunCall& feedsAndFetch) const;
    const Model& model() const { return m_model; }

    /// The whole model as it would be saved, but for where its weights lie.
    RunnableModel wholeModel();

    /// Throws if a file that a request referred to is no longer the one that the model was read from.
    void requireWeightsUnchanged() const;

    /// The node that a message of the runtime is about, if it names one.
    NodeId nodeIn(const std::string& message) const;
    /// The message with the user's names for nodes, and without the runtime's source locations.
    std::string translate(const std::string& message) const;

private:
    void supply(ValueId id, const ValueData& known, const CallBinding* call, onnx::GraphProto& graph,
                RunCall& feedsAndFetch) const;
    void keepDeclarations(onnx::GraphProto& graph) const;
    void declareFedShapes(onnx::GraphProto& graph, const ValueData& known) const;
    void prepareNode(NodeId id, onnx::NodeProto& proto) const;
    void referToBytes(onnx::TensorProto& tensor, bool mayBeExternal);

    Model m_model;
    Shapes m_shapes;
    std::filesystem::path m_scratch;
    std::map<BlobId, std::filesystem::path> m_spilled;
    std::set<std::shared_ptr<const SourceFile>> m_referred;
};

} // namespace graft
