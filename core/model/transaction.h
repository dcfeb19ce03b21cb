#pragma once

#include "core/model/edit.h"

#include <list>

namespace graft {

/// The only way to change a Model. It rolls back unless committed, and makes one undo step.
class Transaction {
public:
    explicit Transaction(Model& model);
    ~Transaction();
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;

    const Model& model() const { return m_model; }
    Edit commit();
    /// Rises with each change.
    std::size_t revision() const { return m_revision; }

    // ONNX's own verbs, which link values by name.
    // NOLINTBEGIN(readability-identifier-naming)

    /// Lends an empty proto to fill in. It joins the graph at takeIn() or commit(), last or in front of `before`.
    onnx::NodeProto* add_node(GraphId graph, NodeId before = {});
    /// Lends a copy of the node, bodies included, which replaces it at takeIn() or commit().
    onnx::NodeProto* mutable_node(NodeId id);
    /// As in protobuf: appends the nodes, weights and ports of `source` and overwrites the single fields that it sets.
    /// Names that `source` uses and does not define are looked up in `graph`.
    void MergeFrom(GraphId graph, onnx::GraphProto source);
    /// The same from a graph of another model, whose weights are shared and not copied.
    void MergeFrom(GraphId graph, const Model& other, GraphId source);
    /// Empties `graph`, then merges.
    void CopyFrom(GraphId graph, onnx::GraphProto source);
    void CopyFrom(GraphId graph, const Model& other, GraphId source);
    /// Replaces the whole model.
    void CopyFrom(onnx::ModelProto source);

    // NOLINTEND(readability-identifier-naming)

    /// Takes the lent protos in now, and returns their nodes.
    std::vector<NodeId> takeIn();

    // Edits by id. They refuse a cycle, and move nodes as needed to keep the graph sorted.

    /// Last in its graph, or in front of `before`. Its outputs must have no producer.
    NodeId insert(Node node, NodeId before = {});
    /// Slots past the end are added. It may change the record of a wide node in place, so a reference to that does
    /// not keep the old inputs.
    void setInput(NodeId id, std::size_t slot, ValueId value);
    /// The old value of the slot is left with no producer; `value` must have none.
    void setOutput(NodeId id, std::size_t slot, ValueId value);
    /// With its bodies. Outputs that are still used stay behind as dangling values.
    void erase(NodeId id);
    /// Also from its graph's weights and inputs. Nothing may use it.
    void erase(ValueId id) { erase({&id, 1}); }
    void erase(std::span<const ValueId> ids);
    /// Frees the names of values that have lost their last link, as commit() does.
    void eraseOrphans();
    /// A function, which the root must stop listing, or a body that its node no longer holds.
    void eraseGraph(GraphId id);
    /// Gives the nodes of `graph` this order.
    void reorder(GraphId graph, std::span<const NodeId> order);

    /// Makes the model equal to `later`, which is a copy of it as it is now that has been edited since.
    void takeOver(const Model& later);

    // Whole records, with no checks.

    NodeId newNodeId() { return {m_model.m_next.node++}; }
    GraphId newGraphId() { return {m_model.m_next.graph++}; }
    ValueId add(Value value);
    void put(NodeId id, Node node);
    void put(ValueId id, Value value);
    void put(GraphId id, Graph graph);
    void put(Root root);
    BlobId addBlob(Blob blob) { return m_model.addBlob(std::move(blob)); }
    /// An order key that puts a node last in `graph`.
    std::int64_t nextOrder(GraphId graph) const;

private:
    struct Loan {
        GraphId graph;
        NodeId node;
        std::shared_ptr<onnx::NodeProto> proto;
        NodeId before;
    };

    void swapIn(NodeId id, Shared<Node> record);
    void swapIn(ValueId id, Shared<Value> record);
    void swapIn(GraphId id, Shared<Graph> record);
    NodeId takeIn(const Loan& loan);
    onnx::GraphProto adopt(const Model& other, GraphId source);
    void clear(GraphId id);
    Node* wideNodeToChange(NodeId id);
    std::int64_t gapBefore(NodeId anchor) const;
    void makeRoomBefore(NodeId anchor, std::int64_t room);
    std::int64_t orderBefore(NodeId anchor);
    void orderEdge(ValueId value, NodeId user);
    void orderUsers(ValueId value);
    void placeBefore(std::span<const NodeId> moved, NodeId anchor);

    Model& m_model;
    Model::NextIds m_firstIds;
    Edit m_edit;
    std::list<Loan> m_loans;
    /// Values that lost a link, to be erased at the commit if that was their last.
    std::vector<ValueId> m_unlinked;
    Table<GraphId, bool> m_swappedGraphs;
    /// The records of wide nodes that this transaction made, and so may change.
    Table<NodeId, std::weak_ptr<Node>> m_wideNodes;
    std::size_t m_revision = 0;
    bool m_committed = false;
};

} // namespace graft
