#include "core/model/model.h"

#include <tuple>

namespace graft {
namespace {

template <class T>
void sortUnique(std::vector<T>& items) {
    std::ranges::sort(items);
    items.erase(std::ranges::unique(items).begin(), items.end());
}

} // namespace

void ChangeSet::add(const ChangeSet& other) {
    nodes.append_range(other.nodes);
    values.append_range(other.values);
    relinked.append_range(other.relinked);
    graphs.append_range(other.graphs);
    root = root || other.root;
    removeDuplicates();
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

std::vector<ValueId> Model::valuesNamed(std::string_view name) const {
    return m_valueNames.find(name, [this](ValueId id) -> const std::string& { return value(id).name; });
}

std::vector<NodeId> Model::nodesNamed(std::string_view name) const {
    return m_nodeNames.find(name, [this](NodeId id) -> const std::string& { return node(id).name(); });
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

void Model::link(NodeId id, const Node& node) {
    for (std::uint32_t slot = 0; slot < node.inputs.size(); ++slot) {
        if (!node.inputs[slot])
            continue;
        // Kept sorted, so that the order of uses does not depend on the history of edits.
        std::vector<Use>& uses = m_links.edit(node.inputs[slot]).uses;
        const Use use{id, slot};
        uses.insert(std::ranges::lower_bound(uses, use), use);
    }
    for (const ValueId output : node.outputs)
        if (output)
            m_links.edit(output).producer = id;
    m_nodeNames.add(node.name(), id);
    ++m_nodeCount;
}

void Model::unlink(NodeId id, const Node& node) {
    for (std::uint32_t slot = 0; slot < node.inputs.size(); ++slot) {
        if (!node.inputs[slot])
            continue;
        std::vector<Use>& uses = m_links.edit(node.inputs[slot]).uses;
        uses.erase(std::ranges::lower_bound(uses, Use{id, slot}));
    }
    for (const ValueId output : node.outputs)
        if (output && producer(output) == id)
            m_links.edit(output).producer = {};
    m_nodeNames.remove(node.name(), id);
    --m_nodeCount;
}

void Model::exchange(NodeId id, Shared<Node>& record) {
    const Shared<Node> old = m_nodes[id];
    const bool staysInPlace = old && record && old->graph == record->graph && old->order == record->order;
    if (old) {
        unlink(id, *old);
        if (!staysInPlace) {
            std::vector<NodeId>& order = editOrder(old->graph);
            order.erase(placeInOrder(order, id, *old));
        }
    }
    m_nodes.edit(id) = record;
    if (record) {
        link(id, *record);
        if (!staysInPlace) {
            std::vector<NodeId>& order = editOrder(record->graph);
            order.insert(placeInOrder(order, id, *record), id);
        }
    }
    record = old;
}

void Model::exchange(ValueId id, Shared<Value>& record) {
    Shared<Value>& live = m_values.edit(id);
    if (!live || !record || live->name != record->name) {
        if (live)
            m_valueNames.remove(live->name, id);
        if (record)
            m_valueNames.add(record->name, id);
    }
    live.swap(record);
}

void Model::exchange(GraphId id, Shared<Graph>& record) {
    Shared<Graph>& live = m_graphs.edit(id);
    if (live) {
        for (const Port& input : live->inputs)
            m_links.edit(input.value).isInput = false;
        for (const Port& output : live->outputs)
            std::erase(m_links.edit(output.value).returnedBy, id);
    }
    live.swap(record);
    if (live) {
        for (const Port& input : live->inputs)
            m_links.edit(input.value).isInput = true;
        for (const Port& output : live->outputs)
            m_links.edit(output.value).returnedBy.push_back(id);
    }
}

} // namespace graft
