#include "core/model/model.h"

#include <onnx/onnx_pb.h>

#include <tuple>

namespace graft {
namespace {

template <class T>
void sortUnique(std::vector<T>& items) {
    std::ranges::sort(items);
    items.erase(std::ranges::unique(items).begin(), items.end());
}

/// Keeps `items` sorted and free of duplicates, without sorting them all again for the sake of a few.
template <class T>
void addSorted(std::vector<T>& items, const std::vector<T>& more) {
    constexpr std::size_t maxInsertedSingly = 32;
    if (more.size() > maxInsertedSingly) {
        items.append_range(more);
        sortUnique(items);
        return;
    }
    for (const T item : more) {
        const auto place = std::ranges::lower_bound(items, item);
        if (place == items.end() || *place != item)
            items.insert(place, item);
    }
}

/// Tells functions and ops of one name apart in a NameIndex.
std::uint32_t scopeOf(std::string_view domain, std::string_view overload) {
    const std::hash<std::string_view> hash;
    return static_cast<std::uint32_t>(31 * hash(canonicalDomain(domain)) + hash(overload));
}

template <class Proto>
std::uint32_t scopeOf(const Proto& proto) {
    return scopeOf(proto.domain(), proto.overload());
}

} // namespace

void ChangeSet::add(const ChangeSet& other) {
    addSorted(nodes, other.nodes);
    addSorted(values, other.values);
    addSorted(relinked, other.relinked);
    addSorted(graphs, other.graphs);
    root = root || other.root;
}

void ChangeSet::removeDuplicates() {
    sortUnique(nodes);
    sortUnique(values);
    sortUnique(relinked);
    sortUnique(graphs);
}

std::span<const NodeId> Model::nodes(GraphId id) const {
    return m_order[id] ? std::span<const NodeId>(*m_order[id]) : std::span<const NodeId>();
}

std::vector<GraphId> Model::graphs() const {
    std::vector<GraphId> ids;
    for (GraphId id{0}; id.index < m_next.graph; ++id.index)
        if (has(id))
            ids.push_back(id);
    return ids;
}

std::vector<ValueId> Model::values() const {
    std::vector<ValueId> ids;
    for (ValueId id{0}; id.index < m_next.value; ++id.index)
        if (has(id))
            ids.push_back(id);
    return ids;
}

std::vector<ValueId> Model::valuesNamed(std::string_view name, std::size_t most) const {
    return m_valueNames.find(name, std::nullopt, [this](ValueId id) -> auto& { return value(id).name; }, most);
}

std::vector<NodeId> Model::nodesNamed(std::string_view name, std::size_t most) const {
    return m_nodeNames.find(name, std::nullopt, [this](NodeId id) -> auto& { return node(id).name(); }, most);
}

std::vector<ValueId> Model::valuesNamed(std::string_view name, GraphId graph, std::size_t most) const {
    return m_valueNames.find(name, graph.index, [this](ValueId id) -> auto& { return value(id).name; }, most);
}

std::vector<NodeId> Model::nodesNamed(std::string_view name, GraphId graph, std::size_t most) const {
    return m_nodeNames.find(name, graph.index, [this](NodeId id) -> auto& { return node(id).name(); }, most);
}

std::vector<GraphId> Model::functionsNamed(std::string_view name) const {
    return m_functionNames.find(name, std::nullopt, [this](GraphId id) -> auto& { return graph(id).function->name(); });
}

GraphId Model::function(std::string_view domain, std::string_view name, std::string_view overload) const {
    if (m_root->functions.empty())
        return {};
    const auto nameOf = [this](GraphId id) -> auto& { return graph(id).function->name(); };
    for (const GraphId id : m_functionNames.find(name, scopeOf(domain, overload), nameOf)) {
        const onnx::FunctionProto& proto = *graph(id).function;
        if (canonicalDomain(proto.domain()) == canonicalDomain(domain) && proto.overload() == overload)
            return id;
    }
    return {};
}

std::vector<NodeId> Model::callsOf(GraphId function) const {
    const onnx::FunctionProto& proto = *graph(function).function;
    std::vector<NodeId> calls;
    if (canonicalDomain(proto.domain()).empty()) {
        for (const GraphId id : graphs())
            calls.append_range(nodes(id));
    } else {
        const auto opOf = [this](NodeId id) -> auto& { return node(id).opType(); };
        calls = m_customOps.find(proto.name(), scopeOf(proto), opOf);
    }
    std::erase_if(calls, [&](NodeId id) {
        const Node& call = node(id);
        return this->function(call.domain(), call.opType(), call.proto->overload()) != function;
    });
    std::ranges::sort(calls, {}, [this](NodeId id) { return std::tuple(node(id).graph, node(id).order, id); });
    return calls;
}

const Blob* Model::blobOf(const onnx::TensorProto& tensor) const {
    const BlobId id = blobMarker(tensor);
    return id ? &m_blobs[id] : nullptr;
}

BlobId Model::addBlob(Blob blob) {
    const BlobId id{m_blobCount++};
    m_blobs.edit(id) = std::move(blob);
    return id;
}

std::vector<NodeId>& Model::editOrder(GraphId id) {
    return unshared(m_order.edit(id));
}

std::vector<NodeId>::iterator Model::placeInOrder(std::vector<NodeId>& order, NodeId id, const Node& node) const {
    const auto key = [this](NodeId other) { return std::pair(this->node(other).order, other); };
    const std::pair wanted(node.order, id);
    if (order.empty() || key(order.back()) < wanted)
        return order.end();
    return std::ranges::lower_bound(order, wanted, {}, key);
}

void Model::relinkInput(Use use, ValueId from, ValueId to) {
    if (from == to)
        return;
    // Kept sorted, so that the order of uses does not depend on the history of edits.
    if (from) {
        std::vector<Use>& uses = m_links.edit(from).uses;
        uses.erase(std::ranges::lower_bound(uses, use));
    }
    if (to) {
        std::vector<Use>& uses = m_links.edit(to).uses;
        uses.insert(std::ranges::lower_bound(uses, use), use);
    }
}

void Model::relink(NodeId id, const Node& from, const Node& to) {
    // From the last slot, so that the uses of a value that fills many slots are taken off the end of their list.
    for (std::size_t slot = from.inputs.size(); slot-- > 0;)
        relinkInput({id, static_cast<std::uint32_t>(slot)}, from.inputs[slot], to.input(slot));
    for (std::size_t slot = from.inputs.size(); slot < to.inputs.size(); ++slot)
        relinkInput({id, static_cast<std::uint32_t>(slot)}, {}, to.inputs[slot]);
    for (const ValueId output : from.outputs)
        if (output && producer(output) == id)
            m_links.edit(output).producer = {};
    for (const ValueId output : to.outputs)
        if (output)
            m_links.edit(output).producer = id;
}

void Model::reindex(NodeId id, const Node* from, const Node* to) {
    if (from && to && from->proto == to->proto && from->graph == to->graph)
        return;
    if (from) {
        m_nodeNames.remove(from->name(), from->graph.index, id);
        if (!from->domain().empty())
            m_customOps.remove(from->opType(), scopeOf(*from->proto), id);
        --m_nodeCount;
    }
    if (to) {
        m_nodeNames.add(to->name(), to->graph.index, id);
        if (!to->domain().empty())
            m_customOps.add(to->opType(), scopeOf(*to->proto), id);
        ++m_nodeCount;
    }
}

void Model::exchange(NodeId id, Shared<Node>& record) {
    static const Node absent;
    const Shared<Node> old = m_nodes[id];
    const bool staysInPlace = old && record && old->graph == record->graph && old->order == record->order;
    if (old && !staysInPlace) {
        std::vector<NodeId>& order = editOrder(old->graph);
        order.erase(placeInOrder(order, id, *old));
    }
    m_nodes.edit(id) = record;
    relink(id, old ? *old : absent, record ? *record : absent);
    reindex(id, old.get(), record.get());
    if (record && !staysInPlace) {
        std::vector<NodeId>& order = editOrder(record->graph);
        order.insert(placeInOrder(order, id, *record), id);
    }
    record = old;
}

void Model::exchange(ValueId id, Shared<Value>& record) {
    Shared<Value>& live = m_values.edit(id);
    if (!live || !record || live->name != record->name || live->graph != record->graph) {
        if (live)
            m_valueNames.remove(live->name, live->graph.index, id);
        if (record)
            m_valueNames.add(record->name, record->graph.index, id);
    }
    live.swap(record);
}

void Model::reindex(GraphId id, const Graph* from, const Graph* to) {
    if (from && to && from->function == to->function && from->proto == to->proto)
        return;
    if (from && from->function)
        m_functionNames.remove(from->function->name(), scopeOf(*from->function), id);
    if (to && to->function)
        m_functionNames.add(to->function->name(), scopeOf(*to->function), id);
    m_annotatedGraphs.erase(id);
    if (to && to->proto && !to->proto->quantization_annotation().empty())
        m_annotatedGraphs.push_back(id);
}

void Model::exchange(GraphId id, Shared<Graph>& record) {
    static const Graph absent;
    Shared<Graph>& live = m_graphs.edit(id);
    const Graph& from = live ? *live : absent;
    const Graph& to = record ? *record : absent;
    for (const ValueId value : from.inputs.differencesFrom(to.inputs))
        m_links.edit(value).isInput = to.inputs.contains(value);
    for (const ValueId value : from.outputs.differencesFrom(to.outputs)) {
        std::vector<GraphId>& returnedBy = m_links.edit(value).returnedBy;
        const auto old = std::ranges::equal_range(returnedBy, id);
        returnedBy.insert(returnedBy.erase(old.begin(), old.end()), to.outputs.count(value), id);
    }
    reindex(id, live.get(), record.get());
    live.swap(record);
}

} // namespace graft
