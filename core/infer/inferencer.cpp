#include "core/infer/inferencer.h"

#include "core/infer/symbolic_node.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"

#include <onnx/defs/schema.h>

#include <unordered_set>

namespace graft {

void Inferencer::inferAll() {
    m_everything = true;
    Facts inputs;
    for (const Port& input : m_model.graph(m_model.main()).inputs)
        inputs.push_back(sourceFact(input.value));
    inferGraph(m_model.main(), inputs);
}

bool Inferencer::update(const ChangeSet& changes) {
    const auto inMainTree = [this](GraphId graph) { return outermostGraph(m_model, graph) == m_model.main(); };
    m_touchedCall = markCallsDirty(changes);
    for (const NodeId id : changes.nodes) {
        if (!m_model.has(id))
            m_frame.results.edit(id) = nullptr;
        else if (inMainTree(m_model.node(id).graph))
            markDirty(id, m_model.main());
    }
    for (const GraphId id : changes.graphs)
        if (m_model.has(id) && m_model.graph(id).owner && inMainTree(id))
            markDirty(m_model.graph(id).owner, m_model.main());

    for (const auto* values : {&changes.values, &changes.relinked}) {
        for (const ValueId id : *values) {
            if (!m_model.has(id)) {
                m_frame.facts.edit(id) = nullptr;
                continue;
            }
            const GraphId graph = m_model.value(id).graph;
            if (!inMainTree(graph))
                continue;
            const NodeId producer = m_model.producer(id);
            const NodeId owner = m_model.graph(graph).owner;
            if (owner)
                markDirty(owner, m_model.main());
            if (!producer && (!owner || !m_model.isInput(id)))
                setFact(id, sourceFact(id));
            // The record holds the declared type, which stands in where an op has no rule.
            if (values == &changes.values) {
                markUsersDirty(id, m_model.main());
                if (producer)
                    markDirty(producer, m_model.main());
            }
        }
    }
    // A made-up name for a dimension avoids the names of the other inputs.
    if (std::ranges::any_of(changes.values, [this](ValueId id) { return m_model.isInput(id); }))
        for (const ValueId input : requiredInputs(m_model))
            setFact(input, sourceFact(input));
    inferNodes(m_model.main());
    return m_touchedCall;
}

/// An edit inside a function concerns every call, since functions call each other.
bool Inferencer::markCallsDirty(const ChangeSet& changes) {
    const auto inFunction = [this](GraphId graph) { return outermostGraph(m_model, graph) != m_model.main(); };
    const bool touched =
        !m_model.root().functions.empty() &&
        (std::ranges::any_of(changes.nodes,
                             [&](NodeId id) { return !m_model.has(id) || inFunction(m_model.node(id).graph); }) ||
         std::ranges::any_of(changes.values,
                             [&](ValueId id) { return m_model.has(id) && inFunction(m_model.value(id).graph); }) ||
         std::ranges::any_of(changes.graphs, [&](GraphId id) { return m_model.has(id) && inFunction(id); }));
    if (!touched)
        return false;
    for (const GraphId graph : m_model.graphs())
        if (!inFunction(graph))
            for (const NodeId id : m_model.nodes(graph))
                if (m_frame.results[id] && m_frame.results[id]->call)
                    markDirty(id, m_model.main());
    return true;
}

Shared<Fact> Inferencer::sourceFact(ValueId id) const {
    const Value& value = m_model.value(id);
    if (value.initializer)
        return factOfConstant(value.initializer);
    if (value.sparseInitializer)
        return factOfSparse(*value.sparseInitializer);
    return m_model.isInput(id) ? factOfType(inputType(m_model, id, m_pass.dims)) : nullptr;
}

void Inferencer::setFact(ValueId id, Shared<Fact> fact) {
    if (sameFact(m_frame.facts[id].get(), fact.get()))
        return;
    m_frame.facts.edit(id) = std::move(fact);
    if (!m_everything)
        markUsersDirty(id, m_model.value(id).graph);
}

/// With the nodes that hold it in a body, as far out as `upTo`.
void Inferencer::markDirty(NodeId id, GraphId upTo) {
    while (id) {
        const Node& node = m_model.node(id);
        m_dirty[node.graph].emplace(node.order, id);
        id = node.graph == upTo ? NodeId{} : m_model.graph(node.graph).owner;
    }
}

void Inferencer::markUsersDirty(ValueId id, GraphId upTo) {
    for (const Use& use : m_model.uses(id))
        markDirty(use.node, upTo);
    for (const GraphId graph : m_model.returnedBy(id))
        if (graph != upTo)
            markDirty(m_model.graph(graph).owner, upTo);
}

Facts Inferencer::inferGraph(GraphId graph, const Facts& inputs) {
    const Graph& record = m_model.graph(graph);
    if (m_everything)
        for (const ValueId weight : record.initializers)
            setFact(weight, sourceFact(weight));
    for (std::size_t slot = 0; slot < record.inputs.size(); ++slot) {
        const ValueId input = record.inputs[slot].value;
        const Shared<Fact> given = slot < inputs.size() ? inputs[slot] : nullptr;
        setFact(input, given || !m_model.value(input).isWeight() ? given : sourceFact(input));
    }
    inferNodes(graph);
    Facts outputs;
    for (const Port& output : record.outputs)
        outputs.push_back(m_frame.facts[output.value]);
    return outputs;
}

void Inferencer::inferNodes(GraphId graph) {
    auto& dirty = m_dirty[graph];
    if (m_model.graph(graph).sorted && !m_everything) {
        while (!dirty.empty())
            inferNode(dirty.extract(dirty.begin()).value().second, false);
        return;
    }
    const TopologicalOrder order = topologicalOrder(m_model, graph);
    const std::unordered_set<NodeId> cycles(order.cyclic.begin(), order.cyclic.end());
    // Nodes on a cycle go first and know nothing, so that no fact depends on where the walk enters the cycle.
    for (const NodeId id : order.cyclic)
        for (const ValueId output : m_model.node(id).outputs)
            if (output)
                setFact(output, nullptr);
    for (const NodeId id : order.nodes) {
        const bool wasCyclic = m_frame.results[id] && m_frame.results[id]->cyclic;
        if (m_everything || dirty.contains({m_model.node(id).order, id}) || wasCyclic != cycles.contains(id))
            inferNode(id, cycles.contains(id));
    }
    dirty.clear();
}

void Inferencer::inferNode(NodeId id, bool cyclic) {
    m_pass.progress.check();
    ++m_pass.nodesInferred;
    const Node& node = m_model.node(id);
    NodeResult result{.cyclic = cyclic};
    std::vector<GraphId> unvisitedBodies = node.bodies;
    Facts outputs;
    try {
        if (cyclic)
            fail("It lies on a cycle: it depends on its own output.");
        outputs = inferOutputs(node, result, unvisitedBodies);
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        result.fault = error.what();
    }
    for (const GraphId body : unvisitedBodies)
        inferBody(body, {});

    outputs.resize(node.outputs.size());
    for (std::size_t slot = 0; slot < outputs.size(); ++slot)
        if (node.outputs[slot])
            setFact(node.outputs[slot], std::move(outputs[slot]));
    const Shared<NodeResult>& before = m_frame.results[id];
    m_touchedCall = m_touchedCall || result.call || (before && before->call);
    if (const bool tells = !result.fault.empty() || result.call || result.untaken; tells || before)
        m_frame.results.edit(id) = tells ? share(std::move(result)) : nullptr;
}

Facts Inferencer::inferOutputs(const Node& node, NodeResult& result, std::vector<GraphId>& unvisitedBodies) {
    const Shared<OpDef> op = findOp(m_model, node);
    if (!op)
        return declaredOutputs(node, claimsHold(node));
    const onnx::NodeProto bound = boundNode(node);
    if (const std::string fault = signatureFault(*op, bound); !fault.empty())
        throw Error(fault);
    if (node.is("Constant"))
        return constantOutputs(node, bound);

    Facts inputs;
    bool typed = true;
    for (int slot = 0; slot < bound.input_size(); ++slot) {
        const bool present = !bound.input(slot).empty();
        inputs.push_back(present ? m_frame.facts[node.input(static_cast<std::size_t>(slot))] : nullptr);
        typed = typed && (!present || inputs.back());
    }
    if (op->function)
        return inferCall(*op, bound, inputs, result);
    // To a rule an untyped input looks absent, which gives a wrong shape or a crash.
    if (!typed)
        return declaredOutputs(node, false);

    const RuleCall call{m_model, *op, bound, inputs, [&](const std::string& attribute, const Facts& bodyInputs) {
                            const auto body = std::ranges::find(
                                node.bodies, attribute, [this](GraphId id) { return m_model.graph(id).attribute; });
                            if (body == node.bodies.end())
                                return Facts{nullptr};
                            if (m_model.graph(*body).inputs.size() < bodyInputs.size())
                                fail("Its {} has {}, but is given {}.", attribute,
                                     counted(m_model.graph(*body).inputs.size(), "input"), bodyInputs.size());
                            std::erase(unvisitedBodies, *body);
                            return inferBody(*body, bodyInputs);
                        }};
    std::optional<onnx::FunctionProto> function =
        op->schema->has_type_and_shape_inference_function() ? std::nullopt : definingFunction(call);
    Facts outputs = function ? inferDefinition(call, std::move(*function)) : applyLibraryRule(call);
    refineOutputs(call, outputs);
    if (node.is("If"))
        followKnownCondition(node, call, result, outputs);
    if (function)
        return outputs;
    const bool claims = !op->schema->has_type_and_shape_inference_function() && claimsHold(node);
    for (std::size_t slot = 0; slot < outputs.size(); ++slot)
        if (!outputs[slot] || claims)
            if (Shared<Fact> declared = declaredOutputs(node, claims)[slot])
                outputs[slot] = std::move(declared);
    return outputs;
}

void Inferencer::followKnownCondition(const Node& node, const RuleCall& call, NodeResult& result,
                                      Facts& outputs) const {
    const Dims condition = numbersOf(SymbolicNode(call).elements(0)).value_or(Dims());
    for (const GraphId body : condition.size() == 1 ? node.bodies : std::vector<GraphId>()) {
        const Graph& branch = m_model.graph(body);
        if ((branch.attribute == "then_branch") != (condition.front() != 0))
            result.untaken = body;
        else if (branch.outputs.size() == outputs.size())
            std::ranges::transform(branch.outputs, outputs.begin(),
                                   [this](const Port& port) { return m_frame.facts[port.value]; });
    }
}

/// A body's declared shapes may be stale, so only its element types and scalars fill in for what is not given.
Facts Inferencer::inferBody(GraphId body, Facts inputs) {
    const std::vector<Port>& ports = m_model.graph(body).inputs;
    inputs.resize(ports.size());
    for (std::size_t slot = 0; slot < ports.size(); ++slot) {
        onnx::TypeProto declared = ports[slot].info->type();
        const bool isScalar = shapeOf(&declared) && shapeOf(&declared)->dim().empty();
        if (!isScalar)
            clearShapes(declared);
        const bool refines =
            isScalar && inputs[slot] && !shapeOf(&inputs[slot]->type) && !conflict(declared, inputs[slot]->type);
        if (refines || (!inputs[slot] && !m_model.value(ports[slot].value).isWeight()))
            inputs[slot] = factOfType(std::move(declared));
    }
    return inferGraph(body, inputs);
}

onnx::NodeProto Inferencer::boundNode(const Node& node) const {
    onnx::NodeProto bound;
    bound.set_op_type(node.opType());
    bound.set_domain(node.domain());
    for (const ValueId input : node.inputs)
        bound.add_input(input && !std::ranges::contains(m_omitted, input) ? "x" : "");
    for (const ValueId output : node.outputs)
        bound.add_output(output ? "y" : "");
    for (const onnx::AttributeProto& attribute : node.proto->attribute()) {
        if (attribute.ref_attr_name().empty() || !m_call) {
            *bound.add_attribute() = attribute;
            continue;
        }
        const auto given =
            std::ranges::find(m_call->attribute(), attribute.ref_attr_name(), &onnx::AttributeProto::name);
        if (given != m_call->attribute().end())
            (*bound.add_attribute() = *given).set_name(attribute.name());
    }
    // Some rules look at the ports of a body themselves.
    auto body = node.bodies.begin();
    forEachBody(bound, [&](const std::string& attribute, onnx::GraphProto& proto) {
        if (body == node.bodies.end() || m_model.graph(*body).attribute != attribute)
            return;
        const Graph& graph = m_model.graph(*body++);
        for (const Port& input : graph.inputs)
            *proto.add_input() = *input.info;
        for (const Port& output : graph.outputs)
            *proto.add_output() = *output.info;
    });
    return bound;
}

Facts Inferencer::constantOutputs(const Node& node, const onnx::NodeProto& bound) const {
    if (bound.attribute_size() != 1)
        fail("A Constant needs exactly one of its value attributes, and this has {}.", bound.attribute_size());
    if (bound.attribute(0).has_sparse_tensor())
        return {factOfSparse(bound.attribute(0).sparse_tensor())};
    if (const onnx::AttributeProto* own = node.attribute("value"); own && own->has_t())
        return {factOfConstant({node.proto, &own->t()})};
    std::optional<onnx::TensorProto> tensor = constantFromAttribute(bound.attribute(0));
    return {tensor ? factOfConstant(share(std::move(*tensor))) : nullptr};
}

Facts Inferencer::declaredOutputs(const Node& node, bool withShapes) const {
    Facts outputs;
    for (const ValueId output : node.outputs) {
        const bool isDeclared = output && m_model.value(output).declared;
        onnx::TypeProto type = isDeclared ? m_model.value(output).declared->type() : onnx::TypeProto();
        if (!withShapes)
            clearShapes(type);
        outputs.push_back(factOfType(std::move(type)));
    }
    return outputs;
}

/// Whether the node still gets what it got when its outputs were declared.
bool Inferencer::claimsHold(const Node& node) const {
    return !node.edited && std::ranges::all_of(node.inputs, [this](ValueId id) {
        if (!id)
            return true;
        const Value& value = m_model.value(id);
        const Shared<Fact>& fact = m_frame.facts[id];
        if (value.edited || !value.declared)
            return !value.edited;
        return fact && !conflict(fact->type, value.declared->type()) &&
               (shapeOf(&fact->type) || !shapeOf(&value.declared->type()));
    });
}

} // namespace graft
