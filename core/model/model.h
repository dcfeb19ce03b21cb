#pragma once

#include "core/model/blob.h"
#include "core/model/name_index.h"
#include "core/model/records.h"

#include <span>

namespace graft {

/// What an edit, an undo or a redo touched. The records may be new, changed or gone.
struct ChangeSet {
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;
    /// Values that gained or lost their producer, a user, or a place among a graph's inputs or outputs.
    std::vector<ValueId> relinked;
    std::vector<GraphId> graphs;
    bool root = false;

    /// Keeps the lists sorted and free of duplicates, as they must be before.
    void add(const ChangeSet& other);
    void removeDuplicates();
};

/// An ONNX model as immutable records under stable ids. It changes only through a Transaction. A copy is a cheap
/// snapshot that another thread may use.
class Model {
public:
    const Root& root() const { return *m_root; }
    GraphId main() const { return m_root->main; }

    bool has(NodeId id) const { return m_nodes[id] != nullptr; }
    bool has(ValueId id) const { return m_values[id] != nullptr; }
    bool has(GraphId id) const { return m_graphs[id] != nullptr; }
    const Node& node(NodeId id) const { return *m_nodes[id]; }
    const Value& value(ValueId id) const { return *m_values[id]; }
    const Graph& graph(GraphId id) const { return *m_graphs[id]; }

    /// In file order.
    std::span<const NodeId> nodes(GraphId id) const;
    /// Main graph, bodies and functions.
    std::vector<GraphId> graphs() const;
    std::vector<ValueId> values() const;
    std::size_t nodeCount() const { return m_nodeCount; }

    NodeId producer(ValueId id) const { return m_links[id].producer; }
    /// Those inside bodies too.
    std::span<const Use> uses(ValueId id) const { return m_links[id].uses; }
    bool isInput(ValueId id) const { return m_links[id].isInput; }
    /// The graphs that return the value: its own, or bodies that capture it.
    std::span<const GraphId> returnedBy(ValueId id) const { return m_links[id].returnedBy; }
    /// False for a dangling name.
    bool isDefined(ValueId id) const { return producer(id) || isInput(id) || value(id).isWeight(); }
    bool isUsed(ValueId id) const { return !uses(id).empty() || !returnedBy(id).empty(); }

    /// In all graphs. Bodies and functions repeat names, so `most` spares a caller that needs only a few.
    std::vector<ValueId> valuesNamed(std::string_view name, std::size_t most = SIZE_MAX) const;
    std::vector<NodeId> nodesNamed(std::string_view name, std::size_t most = SIZE_MAX) const;
    /// In that graph itself.
    std::vector<ValueId> valuesNamed(std::string_view name, GraphId graph, std::size_t most = SIZE_MAX) const;
    std::vector<NodeId> nodesNamed(std::string_view name, GraphId graph, std::size_t most = SIZE_MAX) const;
    bool hasValueNamed(std::string_view name) const { return !valuesNamed(name, 1).empty(); }
    bool hasNodeNamed(std::string_view name) const { return !nodesNamed(name, 1).empty(); }
    /// Of any domain and overload.
    std::vector<GraphId> functionsNamed(std::string_view name) const;
    /// The local function, if there is one.
    GraphId function(std::string_view domain, std::string_view name, std::string_view overload) const;
    /// The nodes, in any graph, that call a local function.
    std::vector<NodeId> callsOf(GraphId function) const;
    /// The graphs that have quantization annotations, which refer to values by name.
    const IdList<GraphId>& annotatedGraphs() const { return m_annotatedGraphs; }

    /// Null if the tensor holds its bytes itself.
    const Blob* blobOf(const onnx::TensorProto& tensor) const;
    const Blob& blob(BlobId id) const { return m_blobs[id]; }
    std::uint32_t blobCount() const { return m_blobCount; }
    /// Where bytes lie is no part of the content, so these two need no transaction and are never undone.
    BlobId addBlob(Blob blob);
    void moveBlob(BlobId id, Blob blob) { m_blobs.edit(id) = std::move(blob); }

private:
    friend class Edit;
    friend class Transaction;

    struct Links {
        NodeId producer;
        bool isInput = false;
        std::vector<Use> uses;
        std::vector<GraphId> returnedBy;
    };
    struct NextIds {
        std::uint32_t node = 0;
        std::uint32_t value = 0;
        std::uint32_t graph = 0;
    };

    /// Each swaps the live record with `record`, where null is absence, and keeps the indexes true.
    void exchange(NodeId id, Shared<Node>& record);
    void exchange(ValueId id, Shared<Value>& record);
    void exchange(GraphId id, Shared<Graph>& record);

    void relinkInput(Use use, ValueId from, ValueId to);
    void relink(NodeId id, const Node& from, const Node& to);
    void reindex(NodeId id, const Node* from, const Node* to);
    void reindex(GraphId id, const Graph* from, const Graph* to);
    std::vector<NodeId>& editOrder(GraphId id);
    std::vector<NodeId>::iterator placeInOrder(std::vector<NodeId>& order, NodeId id, const Node& node) const;

    Shared<Root> m_root = share(Root());
    Table<NodeId, Shared<Node>> m_nodes;
    Table<ValueId, Shared<Value>> m_values;
    Table<GraphId, Shared<Graph>> m_graphs;
    Table<BlobId, Blob> m_blobs;
    std::uint32_t m_blobCount = 0;
    NextIds m_next;

    Table<ValueId, Links> m_links;
    Table<GraphId, std::shared_ptr<std::vector<NodeId>>> m_order;
    NameIndex<ValueId> m_valueNames;
    NameIndex<NodeId> m_nodeNames;
    NameIndex<GraphId> m_functionNames;
    /// The nodes outside the default domain, by their op.
    NameIndex<NodeId> m_customOps;
    IdList<GraphId> m_annotatedGraphs;
    std::size_t m_nodeCount = 0;
};

} // namespace graft
