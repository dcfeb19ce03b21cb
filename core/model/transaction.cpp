#include "core/model/transaction.h"

#include "core/base/error.h"
#include "core/model/limits.h"
#include "core/model/naming.h"
#include "core/model/topology.h"

#include <map>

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
        m_unlinked.append_range(changedPorts(record.get(), m_model.has(id) ? &m_model.graph(id) : nullptr));
    // Undo needs only the first version, and one command may make thousands.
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

std::int64_t Transaction::gapBefore(NodeId anchor) const {
    const Node& node = m_model.node(anchor);
    const std::size_t position = positionOf(m_model, anchor);
    return position == 0 ? orderGap : node.order - m_model.node(m_model.nodes(node.graph)[position - 1]).order;
}

/// Spreads the order keys of the nodes around `anchor` evenly, so that at least `room` lies between each two. As in
/// list labeling, a longer stretch must end up sparser, which keeps the keys changed per insertion few on average.
void Transaction::makeRoomBefore(NodeId anchor, std::int64_t room) {
    constexpr std::int64_t spareGapPerNode = 1 << 12;
    const std::span<const NodeId> nodes = m_model.nodes(m_model.node(anchor).graph);
    const std::size_t position = positionOf(m_model, anchor);
    for (std::size_t reach = 1;; reach *= 2) {
        const std::size_t first = position - std::min(position, reach);
        const std::size_t last = std::min(position + reach, nodes.size() - 1);
        const auto gaps = static_cast<std::int64_t>(last - first);
        std::int64_t order = m_model.node(nodes[first]).order;
        // After the graph's last node there is all the room that is wanted.
        const bool isAtEnd = last + 1 == nodes.size();
        const std::int64_t gap = isAtEnd ? orderGap : (m_model.node(nodes[last]).order - order) / gaps;
        if (!isAtEnd && gap < room + std::min(gaps * spareGapPerNode, orderGap / 2))
            continue;
        for (const NodeId id : std::vector(std::from_range, nodes.subspan(first + 1, last - first))) {
            Node node = m_model.node(id);
            order += gap;
            node.order = order;
            put(id, std::move(node));
        }
        return;
    }
}

/// It takes little of the gap, since many nodes are often put in front of one.
std::int64_t Transaction::orderBefore(NodeId anchor) {
    constexpr std::int64_t sharesOfGap = 256;
    if (gapBefore(anchor) < 2)
        makeRoomBefore(anchor, 2);
    const std::int64_t gap = gapBefore(anchor);
    return m_model.node(anchor).order - gap + std::max<std::int64_t>(gap / sharesOfGap, 1);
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

/// The live record of a wide node, which no snapshot and no undo step holds. Null for any other node. A new record for
/// each slot of a Concat of thousands would take time and memory with the square of their number.
Node* Transaction::wideNodeToChange(NodeId id) {
    if (!m_model.node(id).isWide())
        return nullptr;
    Node* const own = m_wideNodes[id].lock().get();
    if (const Shared<Node>& live = m_model.m_nodes.edit(id); live.get() == own && isOnlyHolder(live)) {
        ++m_revision;
        return own;
    }
    const auto copy = std::make_shared<Node>(m_model.node(id));

    m_wideNodes.edit(id) = copy;
    swapIn(id, copy);
    return copy.get();
}

void Transaction::setInput(NodeId id, std::size_t slot, ValueId value) {
    const ValueId old = m_model.node(id).input(slot);
    if (old == value)
        return;
    if (value) {
        requireInScope(m_model, value, m_model.node(id).graph);
        orderEdge(value, id);
    }
    const auto change = [&](Node& node) {
        node.inputs.resize(std::max(node.inputs.size(), slot + 1));
        node.inputs[slot] = value;
        node.edited = true;
    };
    if (Node* const wide = wideNodeToChange(id)) {
        change(*wide);
        m_model.relinkInput({id, static_cast<std::uint32_t>(slot)}, old, value);
        m_unlinked.push_back(old);
        return;
    }
    Node node = m_model.node(id);
    change(node);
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
    std::map<GraphId, Graph> shortened;
    for (const ValueId id : ids) {
        const Value& value = m_model.value(id);
        if (!m_model.has(value.graph) || (!value.isWeight() && !m_model.isInput(id)))
            continue;
        Graph& graph = shortened.try_emplace(value.graph, m_model.graph(value.graph)).first->second;
        graph.initializers.erase(id);
        graph.inputs.erase(id);
    }
    for (auto& [id, graph] : shortened)
        put(id, std::move(graph));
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
    for (const Port& claim : old.valueInfo)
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
    const std::int64_t room = 2 * std::ssize(moved);
    if (gapBefore(anchor) < room)
        makeRoomBefore(anchor, room);
    const std::int64_t step = gapBefore(anchor) / room;
    std::int64_t order = m_model.node(anchor).order - gapBefore(anchor);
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
