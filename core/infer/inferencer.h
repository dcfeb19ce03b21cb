#pragma once

#include "core/base/progress.h"
#include "core/infer/rules/op_inference.h"
#include "core/infer/symbols.h"

#include <unordered_map>

namespace graft {

/// What inference makes of one node.
struct Outcome {
    Facts outputs;
    Shared<NodeResult> result;
};

/// What the frames of one pass share.
struct InferencePass {
    const Model& model;
    const DimValues& dims;
    /// The names of the inputs' sizes.
    const std::set<std::string>& symbols;
    const Progress& progress;
    /// Equal calls share a frame. Without that, functions that each call the next twice would take exponential time.
    std::unordered_map<std::string, Shared<Frame>> calls;
    /// Models repeat their layers, so most nodes and weights are like an earlier one.
    std::unordered_map<std::string, Outcome> outcomes;
    std::unordered_map<std::string, Shared<Fact>> constants;
    std::vector<GraphId> callStack;
    int loopDepth = 0;
    /// While looking ahead from an If: how many more nodes may be inferred.
    std::optional<std::size_t> lookAhead;
    std::size_t nodesInferred = 0;
    InputTypes inputTypes{model};
    /// What expansionRefusal() says of the model, once that has been asked.
    std::optional<std::string> callRefusal;
    /// See Shapes::update().
    std::set<NodeId>* postponed = nullptr;
};

/// Ends a look ahead.
struct LookedFarEnough {};

/// Brings one frame up to date, node by node.
class Inferencer {
public:
    Inferencer(InferencePass& pass, Frame& frame) : m_pass(pass), m_model(pass.model), m_frame(frame) {}

    /// The whole main graph, into an empty frame.
    void inferAll();
    /// Starts at what changed and stops where facts come out as they were. Returns the functions that the nodes which
    /// it inferred call, and none if it cannot tell which calls have come or gone.
    std::optional<std::set<GraphId>> update(const ChangeSet& changes, const Frame& functions);
    /// What the node would give for other inputs. Nothing for a node with a body, or one that would be wrong.
    Facts tryInputs(NodeId id, const Facts& inputs);

private:
    Shared<Fact> sourceFact(ValueId id) const;
    void setFact(ValueId id, Shared<Fact> fact);
    void markDirty(NodeId id, GraphId upTo);
    void markUsersDirty(ValueId id, GraphId upTo);
    void markCallsDirty(const ChangeSet& changes, const Frame& functions);

    Facts inferGraph(GraphId graph, const Facts& inputs);
    void inferNodes(GraphId graph);
    void inferNode(NodeId id, bool cyclic);

    // inferencer_nodes.cpp
    Outcome rememberedOutcome(NodeId id, const OpDef& op, const Facts& inputs);
    Outcome outcomeOf(NodeId id, const OpDef& op, const Facts& inputs);
    Facts inferOutputs(NodeId id, const OpDef& op, const Facts& inputs, NodeResult& result,
                       std::vector<GraphId>& unvisited);
    onnx::NodeProto boundNode(const Node& node) const;
    bool isPresent(ValueId input) const;
    Facts constantOutputs(const Node& node, const onnx::NodeProto& bound) const;
    void fillFromDeclarations(const Node& node, bool withShapes, Facts& outputs) const;
    bool claimsHold(const Node& node) const;

    // inferencer_bodies.cpp
    Facts inferBody(GraphId body, Facts inputs);
    Facts inferIf(NodeId id, const RuleCall& call, NodeResult& result);
    std::set<NodeId> faultsAhead(NodeId id, const Facts& outputs);
    Facts inferLoop(const Node& node, const RuleCall& call, NodeResult& result);

    // inferencer_calls.cpp
    Facts inferCall(const OpDef& op, const onnx::NodeProto& call, const Facts& inputs, NodeResult& result);
    Facts inferDefinition(const RuleCall& call, onnx::FunctionProto function);
    void requireAffordableCall();
    Shared<Frame> callFrame(GraphId function, const onnx::NodeProto& call, const Facts& inputs);

    InferencePass& m_pass;
    const Model& m_model;
    Frame& m_frame;
    /// Inside a function: the call, with the function's defaults among its attributes, and the inputs that it omits.
    const onnx::NodeProto* m_call = nullptr;
    std::vector<ValueId> m_omitted;
    bool m_everything = false;
    /// What update() returns.
    std::optional<std::set<GraphId>> m_touchedFunctions = std::set<GraphId>();
    std::span<const NodeId> m_changedNodes;
    std::unordered_map<GraphId, std::set<std::pair<std::int64_t, NodeId>>> m_dirty;
};

/// The first node of the graph, or of a body in it that may run, which is wrong.
NodeId firstFault(const Model& model, GraphId graph, const Frame& frame);

} // namespace graft
