#pragma once

#include "core/infer/library_rule.h"
#include "core/infer/symbols.h"
#include "core/model/progress.h"

#include <set>
#include <unordered_map>

namespace graft {

/// What the frames of one pass share.
struct InferencePass {
    const Model& model;
    const DimValues& dims;
    const Progress& progress;
    /// Equal calls share a frame. Without that, functions that each call the next twice would take exponential time.
    std::unordered_map<std::string, Shared<Frame>> calls;
    std::vector<GraphId> callStack;
    std::size_t nodesInferred = 0;
};

/// Brings one frame up to date, node by node.
class Inferencer {
public:
    Inferencer(InferencePass& pass, Frame& frame) : m_pass(pass), m_model(pass.model), m_frame(frame) {}

    /// The whole main graph, into an empty frame.
    void inferAll();
    /// Starts at what changed and stops where facts come out as they were. Returns whether a call may have changed.
    bool update(const ChangeSet& changes);

private:
    Shared<Fact> sourceFact(ValueId id) const;
    void setFact(ValueId id, Shared<Fact> fact);
    void markDirty(NodeId id, GraphId upTo);
    void markUsersDirty(ValueId id, GraphId upTo);
    bool markCallsDirty(const ChangeSet& changes);

    Facts inferGraph(GraphId graph, const Facts& inputs);
    void inferNodes(GraphId graph);
    void inferNode(NodeId id, bool cyclic);
    Facts inferOutputs(const Node& node, NodeResult& result, std::vector<GraphId>& unvisitedBodies);
    void followKnownCondition(const Node& node, const RuleCall& call, NodeResult& result, Facts& outputs) const;
    Facts inferBody(GraphId body, Facts inputs);
    Facts inferCall(const OpDef& op, const onnx::NodeProto& call, const Facts& inputs, NodeResult& result);
    Facts inferDefinition(const RuleCall& call, onnx::FunctionProto function);
    Shared<Frame> callFrame(GraphId function, const onnx::NodeProto& call, const Facts& inputs);
    onnx::NodeProto boundNode(const Node& node) const;
    Facts constantOutputs(const Node& node, const onnx::NodeProto& bound) const;
    Facts declaredOutputs(const Node& node, bool withShapes) const;
    bool claimsHold(const Node& node) const;

    InferencePass& m_pass;
    const Model& m_model;
    Frame& m_frame;
    /// Inside a function: the call, with the function's defaults among its attributes, and the inputs that it omits.
    const onnx::NodeProto* m_call = nullptr;
    std::vector<ValueId> m_omitted;
    bool m_everything = false;
    bool m_touchedCall = false;
    std::unordered_map<GraphId, std::set<std::pair<std::int64_t, NodeId>>> m_dirty;
};

} // namespace graft
