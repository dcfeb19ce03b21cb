// The part of Inferencer that follows a node into a function.

#include "core/infer/inferencer.h"
#include "core/model/call_expansion.h"
#include "core/model/importer.h"
#include "core/model/limits.h"
#include "core/model/topology.h"

#include <QScopeGuard>

namespace graft {
namespace {

/// Equal for calls that must give equal results.
std::string callKey(GraphId function, const onnx::NodeProto& call, const Facts& inputs) {
    std::string key = formatted("{} ", function.index);
    const auto add = [&key](const std::string& part) { (key += formatted("{}:", part.size())) += part; };
    add(call.SerializeAsString());
    for (const Shared<Fact>& input : inputs)
        add(input ? input->key : "");
    return key;
}

Facts outputsOf(const Model& model, GraphId function, const Frame& frame, const Facts& inputs) {
    Facts outputs;
    for (const Port& output : model.graph(function).outputs)
        outputs.push_back(withoutInnerNames(frame.facts[output.value], inputs));
    return outputs;
}

} // namespace
NodeId firstFault(const Model& model, GraphId graph, const Frame& frame) {
    for (const NodeId id : model.nodes(graph)) {
        if (frame.results[id] && !frame.results[id]->fault.empty())
            return id;
        for (const GraphId body : model.node(id).bodies)
            if (const NodeId inner =
                    frame.results[id] && frame.results[id]->untaken == body ? NodeId{} : firstFault(model, body, frame))
                return inner;
    }
    return {};
}

/// Calls that multiply cost little while they are equal and share their frames. This ends those that all differ.
void Inferencer::requireAffordableCall() {
    constexpr std::size_t alwaysInferred = 50'000;
    constexpr std::size_t inferredPerNode = 10;
    if (m_pass.nodesInferred <= alwaysInferred + inferredPerNode * m_model.nodeCount())
        return;
    if (!m_pass.callRefusal)
        m_pass.callRefusal = expansionRefusal(m_model, m_model.nodes(m_model.main()));
    if (!m_pass.callRefusal->empty())
        fail("Its shapes were not inferred. {}", *m_pass.callRefusal);
}

Shared<Frame> Inferencer::callFrame(GraphId function, const onnx::NodeProto& call, const Facts& inputs) {
    const std::string key = callKey(function, call, inputs);
    if (const auto known = m_pass.calls.find(key); known != m_pass.calls.end())
        return known->second;
    requireAffordableCall();
    m_pass.callStack.push_back(function);
    const auto leave = qScopeGuard([this] { m_pass.callStack.pop_back(); });

    const Graph& graph = m_model.graph(function);
    onnx::NodeProto withDefaults = call;
    // The first attribute of a name wins, so the defaults go last.
    withDefaults.mutable_attribute()->MergeFrom(graph.function->attribute_proto());
    Frame frame;
    Inferencer inner(m_pass, frame);
    inner.m_everything = true;
    inner.m_call = &withDefaults;
    for (int slot = 0; slot < std::ssize(graph.inputs); ++slot)
        if (slot >= call.input_size() || call.input(slot).empty())
            inner.m_omitted.push_back(graph.inputs[static_cast<std::size_t>(slot)].value);
    inner.inferGraph(function, inputs);
    return m_pass.calls[key] = share(std::move(frame));
}

Facts Inferencer::inferCall(const OpDef& op, const onnx::NodeProto& call, const Facts& inputs, NodeResult& result) {
    if (std::ranges::contains(m_pass.callStack, op.function))
        fail("The function {} calls itself, which ONNX forbids.", op.name);
    if (std::ssize(m_pass.callStack) >= limits::nesting)
        fail("Function calls are nested more than {} deep, which is Graft's limit.", limits::nesting);
    result.flops = 0;
    result.call = callFrame(op.function, call, inputs);
    if (std::cmp_greater(call.output_size(), op.outputs.size()))
        fail("It has {} outputs, but the function gives {}.", call.output_size(), op.outputs.size());
    if (const NodeId inner = firstFault(m_model, op.function, *result.call)) {
        // Through nested calls the message keeps to the root cause.
        const NodeResult& cause = *result.call->results[inner];
        result.fault = cause.call ? cause.fault
                                  : formatted("A {} inside {} fails in this call. {}", m_model.node(inner).opType(),
                                              op.name, cause.fault);
    }
    return outputsOf(m_model, op.function, *result.call, inputs);
}

/// Infers an op's defining body as the local function of a model of its own.
Facts Inferencer::inferDefinition(const RuleCall& call, onnx::FunctionProto function) {
    for (const OpAttribute& attribute : call.op.attributes)
        if (attribute.defaultValue)
            *function.add_attribute_proto() = *attribute.defaultValue;
    onnx::ModelProto proto;
    proto.set_ir_version(onnx::IR_VERSION);
    *proto.add_functions() = std::move(function);
    const Model scratch = modelFromProto(std::move(proto));

    InferencePass pass{scratch, m_pass.dims, m_pass.symbols, m_pass.progress};
    Frame unused;
    const GraphId body = scratch.root().functions.front();
    const Shared<Frame> frame = Inferencer(pass, unused).callFrame(body, call.node, call.inputs);
    if (const NodeId inner = firstFault(scratch, body, *frame))
        throw Error(frame->results[inner]->fault);
    return outputsOf(scratch, body, *frame, call.inputs);
}

} // namespace graft
