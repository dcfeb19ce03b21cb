#include "core/infer/inferencer.h"

#include "core/model/topology.h"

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

std::optional<std::set<GraphId>> Inferencer::update(const ChangeSet& changes, const Frame& functions) {
    const auto inMainTree = [this](GraphId graph) { return outermostGraph(m_model, graph) == m_model.main(); };
    m_changedNodes = changes.nodes;
    markCallsDirty(changes, functions);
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
    for (const NodeId id : std::exchange(m_frame.lookingAhead, {}))
        if (m_model.has(id))
            markDirty(id, m_model.main());
    // A made-up name for a dimension avoids the names of the other inputs.
    if (!m_pass.symbols.empty() &&
        std::ranges::any_of(changes.values, [this](ValueId id) { return m_model.isInput(id); }))
        for (const ValueId input : requiredInputs(m_model))
            setFact(input, sourceFact(input));
    inferNodes(m_model.main());
    return m_touchedFunctions;
}

/// An edit inside a function concerns the calls that lead to it, also through other functions.
void Inferencer::markCallsDirty(const ChangeSet& changes, const Frame& functions) {
    if (m_model.root().functions.empty())
        return;
    std::vector<GraphId> pending;
    bool lostFaultyNode = false;
    for (const NodeId id : changes.nodes) {
        const Shared<NodeResult>& inFunction = functions.results[id];
        if (m_model.has(id))
            pending.push_back(m_model.node(id).graph);
        else if (inFunction && !inFunction->fault.empty())
            lostFaultyNode = true;
        // A node that has changed does not say what it called before.
        const Shared<NodeResult>& before = m_frame.results[id] ? m_frame.results[id] : inFunction;
        if (before && before->call)
            m_touchedFunctions.reset();
    }
    // A node that is gone does not say where it was. The values that it read or made do, and if none of them is left,
    // the node mattered only by its fault.
    for (const auto* values : {&changes.values, &changes.relinked})
        for (const ValueId id : *values)
            if (m_model.has(id))
                pending.push_back(m_model.value(id).graph);
    pending.append_range(changes.graphs);
    if (lostFaultyNode) {
        pending.append_range(m_model.root().functions);
        m_touchedFunctions.reset();
    }

    std::unordered_set<GraphId> seen{m_model.main()};
    while (!pending.empty()) {
        const GraphId graph = pending.back();
        pending.pop_back();
        if (!m_model.has(graph))
            continue;
        const GraphId function = outermostGraph(m_model, graph);
        if (!seen.insert(function).second || !m_model.graph(function).function)
            continue;
        for (const NodeId call : m_model.callsOf(function)) {
            const GraphId around = outermostGraph(m_model, m_model.node(call).graph);
            if (around == m_model.main())
                markDirty(call, around);
            else
                pending.push_back(around);
        }
    }
}

Shared<Fact> Inferencer::sourceFact(ValueId id) const {
    const Value& value = m_model.value(id);
    if (value.initializer) {
        const auto [known, isNew] = m_pass.constants.try_emplace(constantKey(*value.initializer));
        if (isNew)
            known->second = factOfConstant(m_model, value.initializer);
        return known->second;
    }
    if (value.sparseInitializer)
        return factOfSparse(*value.sparseInitializer);
    return m_model.isInput(id) ? factOfType(m_pass.inputTypes.of(id, m_pass.dims), true) : nullptr;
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
        setFact(input, given || !m_model.value(input).isWeight() ? named(given, input) : sourceFact(input));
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
        while (!dirty.empty()) {
            const NodeId id = dirty.extract(dirty.begin()).value().second;
            const Node& node = m_model.node(id);
            const bool mayWait = m_pass.postponed && graph == m_model.main() && node.isWide() && node.bodies.empty();
            if (mayWait && !std::ranges::contains(m_changedNodes, id))
                m_pass.postponed->insert(id);
            else
                inferNode(id, false);
        }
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
    if (m_pass.lookAhead) {
        if (*m_pass.lookAhead == 0)
            throw LookedFarEnough();
        --*m_pass.lookAhead;
    }
    ++m_pass.nodesInferred;
    const Node& node = m_model.node(id);
    const Shared<OpDef> op = cyclic ? nullptr : findOp(m_model, node);
    Facts inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs)
        inputs.push_back(isPresent(input) ? m_frame.facts[input] : nullptr);

    Outcome outcome;
    if (op) {
        outcome = rememberedOutcome(id, *op, inputs);
    } else {
        for (const GraphId body : node.bodies)
            inferBody(body, {});
        if (cyclic)
            outcome.result =
                share(NodeResult{.fault = "It lies on a cycle: it depends on its own output.", .cyclic = true});
    }
    outcome.outputs.resize(node.outputs.size());
    if (!outcome.result || outcome.result->fault.empty())
        fillFromDeclarations(
            node,
            !op || (op->schema ? !op->schema->has_type_and_shape_inference_function() : !op->function && !op->shapeFn),
            outcome.outputs);
    for (const auto& [output, fact] : std::views::zip(node.outputs, outcome.outputs))
        if (output)
            setFact(output, named(fact, output));
    const Shared<NodeResult>& before = m_frame.results[id];
    const bool isCall = outcome.result && outcome.result->call;
    if (m_touchedFunctions && !m_everything && (isCall || (before && before->call)))
        m_touchedFunctions->insert(calledFunction(m_model, node));
    m_frame.results.edit(id) = std::move(outcome.result);
}

} // namespace graft
