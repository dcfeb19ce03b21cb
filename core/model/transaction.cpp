#include "core/model/transaction.h"

#include "core/model/error.h"
#include "core/model/limits.h"
#include "core/model/naming.h"
#include "core/model/topology.h"

#include <unordered_set>

namespace graft {
namespace {

constexpr std::int64_t orderGap = std::int64_t{1} << 32;

} // namespace

Transaction::Transaction(Model& model) : m_model(model), m_firstIds(model.m_next) {}

Transaction::~Transaction() {
    if (m_committed)
        return;
    m_edit.toggle(m_model);
    m_model.m_next = m_firstIds;
}

Edit Transaction::commit() {
    takeIn();
    eraseOrphans();
    m_committed = true;
    return std::move(m_edit);
}

void Transaction::swapIn(NodeId id, Shared<Node> record) {
    if (m_model.has(id)) {
        m_unlinked.append_range(m_model.node(id).inputs);
        m_unlinked.append_range(m_model.node(id).outputs);
    } else if (m_model.nodeCount() >= limits::nodes) {
        fail("The model has more than {} nodes, which is Graft's limit.", limits::nodes);
    }
    m_model.exchange(id, record);
    m_edit.m_nodes.emplace_back(id, std::move(record));
    ++m_revision;
}

void Transaction::swapIn(ValueId id, Shared<Value> record) {
    m_model.exchange(id, record);
    m_edit.m_values.emplace_back(id, std::move(record));
    ++m_revision;
}

void Transaction::swapIn(GraphId id, Shared<Graph> record) {
    m_model.exchange(id, record);
    ++m_revision;
    if (record)
        for (const auto* ports : {&record->inputs, &record->outputs})
            for (const Port& port : *ports)
                if (!m_model.isInput(port.value) && m_model.returnedBy(port.value).empty())
                    m_unlinked.push_back(port.value);
    // The record lists every weight, so keeping each version would take memory with the square of their number.
    if (!std::exchange(m_swappedGraphs.edit(id), true))
        m_edit.m_graphs.emplace_back(id, std::move(record));
}

ValueId Transaction::add(Value value) {
    const ValueId id{m_model.m_next.value++};
    put(id, std::move(value));
    return id;
}

void Transaction::put(NodeId id, Node node) {
    swapIn(id, share(std::move(node)));
}

void Transaction::put(ValueId id, Value value) {
    swapIn(id, share(std::move(value)));
}

void Transaction::put(GraphId id, Graph graph) {
    swapIn(id, share(std::move(graph)));
}

void Transaction::put(Root root) {
    if (!m_edit.m_root)
        m_edit.m_root = m_model.m_root;
    m_model.m_root = share(std::move(root));
    ++m_revision;
}

std::int64_t Transaction::nextOrder(GraphId graph) const {
    const std::span<const NodeId> nodes = m_model.nodes(graph);
    return nodes.empty() ? 0 : m_model.node(nodes.back()).order + orderGap;
}

/// It takes little of the gap, since many nodes are often put in front of one.
std::int64_t Transaction::orderBefore(NodeId anchor) {
    const GraphId graph = m_model.node(anchor).graph;
    const std::size_t position = positionOf(m_model, anchor);
    const std::int64_t high = m_model.node(anchor).order;
    const std::int64_t low = position == 0 ? high - orderGap : m_model.node(m_model.nodes(graph)[position - 1]).order;
    if (high - low >= 2)
        return low + std::max<std::int64_t>((high - low) / 256, 1);
    reorder(graph, std::vector(std::from_range, m_model.nodes(graph)));
    return orderBefore(anchor);
}

NodeId Transaction::insert(Node node, NodeId before) {
    const NodeId id = newNodeId();
    node.order = before ? orderBefore(before) : nextOrder(node.graph);
    node.edited = true;
    put(id, node);
    for (const ValueId input : node.inputs)
        if (input)
            orderEdge(input, id);
    for (const ValueId output : node.outputs)
        if (output)
            orderUsers(output);
    return id;
}

void Transaction::setInput(NodeId id, std::size_t slot, ValueId value) {
    Node node = m_model.node(id);
    if (node.input(slot) == value)
        return;
    if (value) {
        requireInScope(m_model, value, node.graph);
        orderEdge(value, id);
        node = m_model.node(id);
    }
    node.inputs.resize(std::max(node.inputs.size(), slot + 1));
    node.inputs[slot] = value;

    node.edited = true;
    put(id, std::move(node));
}

void Transaction::setOutput(NodeId id, std::size_t slot, ValueId value) {
    Node node = m_model.node(id);
    node.outputs.resize(std::max(node.outputs.size(), slot + 1));
    node.outputs[slot] = value;
    node.edited = true;
    put(id, std::move(node));
    if (value)
        orderUsers(value);
}

void Transaction::erase(NodeId id) {
    for (const GraphId body : std::vector(m_model.node(id).bodies))
        eraseGraph(body);
    swapIn(id, nullptr);
}

void Transaction::erase(std::span<const ValueId> ids) {
    std::unordered_map<GraphId, std::unordered_set<ValueId>> listed;
    for (const ValueId id : ids)
        if (const Value& value = m_model.value(id);
            m_model.has(value.graph) && (value.isWeight() || m_model.isInput(id)))
            listed[value.graph].insert(id);
    for (const auto& [id, gone] : listed) {
        Graph graph = m_model.graph(id);
        std::erase_if(graph.initializers, [&gone](ValueId weight) { return gone.contains(weight); });
        std::erase_if(graph.inputs, [&gone](const Port& port) { return gone.contains(port.value); });
        put(id, std::move(graph));
    }
    for (const ValueId id : ids)
        if (m_model.has(id))
            swapIn(id, nullptr);
}

void Transaction::clear(GraphId id) {
    while (!m_model.nodes(id).empty())
        erase(m_model.nodes(id).back());
    const Graph old = m_model.graph(id);
    put(id, {.proto = old.proto, .function = old.function, .owner = old.owner, .attribute = old.attribute});
    for (const ValueId weight : old.initializers)
        swapIn(weight, nullptr);
    for (const Port& claim : *old.valueInfo)
        m_unlinked.push_back(claim.value);
    eraseOrphans();
}

void Transaction::eraseGraph(GraphId id) {
    clear(id);
    swapIn(id, nullptr);
}

void Transaction::eraseOrphans() {
    for (const ValueId id : std::exchange(m_unlinked, {}))
        if (id && m_model.has(id) && !m_model.isDefined(id) && !m_model.isUsed(id))
            swapIn(id, nullptr);
}

void Transaction::orderUsers(ValueId value) {
    for (const NodeId user : usersInGraph(m_model, value))
        orderEdge(value, user);
}

/// Moves the producer of `value`, and what it needs, in front of `user`.
void Transaction::orderEdge(ValueId value, NodeId user) {
    const NodeId producer = m_model.producer(value);
    if (!producer)
        return;
    const NodeId anchor = ancestorIn(m_model, user, m_model.node(producer).graph);
    const std::vector<NodeId> late = upstreamFrom(m_model, producer, anchor);
    if (std::ranges::contains(late, anchor))
        fail("Feeding \"{}\" to {} would make a cycle, because it depends on that node.", m_model.value(value).name,
             describe(m_model, user));
    if (!late.empty())
        placeBefore(late, anchor);
}

void Transaction::placeBefore(std::span<const NodeId> moved, NodeId anchor) {
    const GraphId graph = m_model.node(anchor).graph;
    const std::span<const NodeId> nodes = m_model.nodes(graph);
    const std::size_t position = positionOf(m_model, anchor);
    const std::int64_t high = m_model.node(anchor).order;
    const std::int64_t low = position == 0 ? high - orderGap : m_model.node(nodes[position - 1]).order;
    const std::int64_t step = (high - low) / std::ssize(moved) / 2;
    if (step == 0) {
        reorder(graph, std::vector(nodes.begin(), nodes.end()));
        placeBefore(moved, anchor);
        return;
    }
    std::int64_t order = low;
    for (const NodeId id : moved) {
        Node node = m_model.node(id);
        node.order = order += step;
        put(id, std::move(node));
    }
}

void Transaction::reorder(GraphId graph, std::span<const NodeId> order) {
    // Taking nodes off the end and adding them at the end keeps this linear.
    Table<NodeId, Node> records;
    while (!m_model.nodes(graph).empty()) {
        const NodeId last = m_model.nodes(graph).back();
        records.edit(last) = m_model.node(last);
        swapIn(last, nullptr);
    }
    for (const NodeId id : order) {
        Node node = records[id];
        node.order = nextOrder(graph);
        put(id, std::move(node));
    }
    Graph record = m_model.graph(graph);
    record.sorted = isSorted(m_model, graph);
    put(graph, std::move(record));
}

} // namespace graft
