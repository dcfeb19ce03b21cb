#include "core/debug/plans.h"

#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "core/tensor/stored_data.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// `nodes` are in order, so one pass from the end finds all that is needed.
void keepNeeded(const Model& model, std::vector<NodeId>& nodes, const std::vector<ValueId>& wanted) {
    Table<NodeId, bool> isNeeded;
    const auto need = [&](const std::vector<ValueId>& values) {
        for (const ValueId id : values)
            if (const NodeId producer = model.producer(id))
                isNeeded.edit(producer) = true;
    };
    need(wanted);
    for (const NodeId id : nodes | std::views::reverse) {
        if (const Shared<OpDef> op = isNeeded[id] ? nullptr : findOp(model, model.node(id)); op && op->mayHaveEffect())
            isNeeded.edit(id) = true;
        if (isNeeded[id])
            need(dependencies(model, id));
    }
    std::erase_if(nodes, [&isNeeded](NodeId id) { return !isNeeded[id]; });
}

} // namespace

const Plan& Plans::of(GraphId graph) {
    const auto [found, isNew] = m_plans.try_emplace(graph);
    Plan& plan = found->second;
    if (!isNew)
        return plan;
    TopologicalOrder order = topologicalOrder(m_model, graph);
    plan.nodes = std::move(order.nodes);
    plan.cyclic.insert_range(order.cyclic);
    std::erase_if(plan.nodes, [this](NodeId id) { return holdsStoredData(m_model, id); });
    const bool isPart = graph == m_model.main() && !m_wanted.empty();
    if (isPart)
        keepNeeded(m_model, plan.nodes, m_wanted);
    for (std::size_t done = 1; done <= plan.nodes.size(); ++done) {
        plan.place.edit(plan.nodes[done - 1]) = done;
        for (const ValueId id : dependencies(m_model, plan.nodes[done - 1]))
            plan.neededUntil.edit(id) = done;
    }
    const std::vector<ValueId> results = isPart ? m_wanted : outputsOf(m_model, graph);
    for (const ValueId id : results)
        if (id)
            plan.neededUntil.edit(id) = SIZE_MAX;
    return plan;
}

Hash Plans::signatureOf(NodeId id) {
    if (m_signatures[id] != Hash())
        return m_signatures[id];
    const Node& node = m_model.node(id);
    Hash hash = hashOf(node.domain(), node.opType(), opsetOf(m_model, node.graph, node.domain()));
    for (const onnx::AttributeProto& attribute : node.proto->attribute())
        hash.add(attribute.SerializeAsString());
    // How many outputs there are is an argument of Split, among others.
    for (const ValueId output : node.outputs)
        hash.add(output ? 1 : 0);
    for (const GraphId graph : innerGraphs(m_model, node))
        hash.add(contentOf(graph));
    return m_signatures.edit(id) = hash;
}

Hash Plans::contentOf(GraphId graph) {
    // A function that calls itself finds its own entry, still empty.
    if (const auto [found, isNew] = m_contents.try_emplace(graph); !isNew)
        return found->second;
    const Graph& record = m_model.graph(graph);
    Hash hash = hashOf(record.function ? record.function->SerializeAsString() : "", record.inputs.size());
    for (const IdList<Port>* ports : {&record.inputs, &record.outputs})
        for (const Port& port : *ports)
            hash.add(port.value.index);
    for (const ValueId id : record.initializers)
        hash.add(id.index).add(keyOfStored(id));
    for (const NodeId id : m_model.nodes(graph)) {
        const Node& node = m_model.node(id);
        hash.add(signatureOf(id));
        for (const ValueId value : std::array{std::span(node.inputs), std::span(node.outputs)} | std::views::join)
            hash.add(value.index);
    }
    return m_contents[graph] = hash;
}

Hash Plans::keyOfStored(ValueId id) {
    if (m_stored[id] != Hash())
        return m_stored[id];
    const Value& value = m_model.value(id);
    const NodeId producer = m_model.producer(id);
    const Hash hash = producer ? signatureOf(producer) : hashOf(value.serializedWeight());
    m_stored.edit(id) = hash;
    return hash;
}

bool Plans::isStateful(NodeId id) {
    const auto isSo = [this](NodeId each) {
        const Node& node = m_model.node(each);
        const Shared<OpDef> op = findOp(m_model, node);
        // Its third input may switch training on.
        return (op && op->isStateful) || (node.is("Dropout") && node.input(2));
    };
    return isSo(id) || holds(id, isSo, m_stateful);
}

bool Plans::holds(NodeId id, const std::function<bool(NodeId)>& isSo, std::unordered_map<GraphId, bool>& known) const {
    return std::ranges::any_of(innerGraphs(m_model, m_model.node(id)), [&](GraphId graph) {
        if (known.try_emplace(graph, false).second)
            known[graph] = std::ranges::any_of(m_model.nodes(graph),
                                               [&](NodeId inner) { return isSo(inner) || holds(inner, isSo, known); });
        return known[graph];
    });
}

} // namespace graft
