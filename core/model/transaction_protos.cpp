// The half of Transaction that speaks in protos.

#include "core/model/export.h"
#include "core/model/importer.h"
#include "core/model/proto_walk.h"
#include "core/model/topology.h"
#include "core/model/transaction.h"

#include <onnx/onnx_pb.h>

#include <unordered_set>

namespace graft {

onnx::NodeProto* Transaction::add_node(GraphId graph, NodeId before) {
    return m_loans.emplace_back(graph, NodeId{}, std::make_shared<onnx::NodeProto>(), before).proto.get();
}

onnx::NodeProto* Transaction::mutable_node(NodeId id) {
    if (const auto lent = std::ranges::find(m_loans, id, &Loan::node); lent != m_loans.end())
        return lent->proto.get();
    auto copy = std::make_shared<onnx::NodeProto>(toProto(m_model, id));
    return m_loans.emplace_back(m_model.node(id).graph, id, std::move(copy)).proto.get();
}

std::vector<NodeId> Transaction::takeIn() {
    std::vector<NodeId> nodes;
    for (const Loan& loan : std::exchange(m_loans, {}))
        if (!loan.node || m_model.has(loan.node))
            nodes.push_back(takeIn(loan));
    return nodes;
}

NodeId Transaction::takeIn(const Loan& loan) {
    if (loan.node && toProto(m_model, loan.node).SerializeAsString() == loan.proto->SerializeAsString())
        return loan.node;
    const Node before = loan.node ? m_model.node(loan.node) : Node();
    std::unordered_set<ValueId> neededBefore;
    if (loan.node)
        neededBefore.insert_range(dependencies(m_model, loan.node));
    const std::unordered_set<ValueId> madeBefore(std::from_range, before.outputs);

    const NodeId id = Importer(*this, Importer::Origin::Edit).takeNode(loan.graph, loan.node, std::move(*loan.proto));

    Node after = m_model.node(id);
    if (loan.before) {
        after.order = orderBefore(loan.before);
        put(id, after);
    }
    for (const GraphId body : before.bodies)
        if (!std::ranges::contains(after.bodies, body))
            eraseGraph(body);
    // Only new edges: a fault that the file came with must not block edits near it.
    for (const ValueId needed : dependencies(m_model, id))
        if (!neededBefore.contains(needed))
            orderEdge(needed, id);
    for (const ValueId output : after.outputs)
        if (output && !madeBefore.contains(output))
            orderUsers(output);
    return id;
}

void Transaction::MergeFrom(GraphId graph, onnx::GraphProto source) {
    takeIn();
    Importer(*this, Importer::Origin::Edit).merge(graph, std::move(source));
}

void Transaction::CopyFrom(GraphId graph, onnx::GraphProto source) {
    takeIn();
    clear(graph);
    Graph emptied = m_model.graph(graph);
    if (emptied.proto)
        emptied.proto = share(onnx::GraphProto());
    put(graph, std::move(emptied));
    MergeFrom(graph, std::move(source));
}

onnx::GraphProto Transaction::adopt(const Model& other, GraphId source) {
    onnx::GraphProto proto = toGraphProto(other, source);
    forEachTensor(proto, [&](onnx::TensorProto& tensor, TensorRole) {
        if (const Blob* blob = other.blobOf(tensor))
            setBlobMarker(tensor, m_model.addBlob(*blob));
    });
    return proto;
}

void Transaction::MergeFrom(GraphId graph, const Model& other, GraphId source) {
    MergeFrom(graph, adopt(other, source));
}

void Transaction::CopyFrom(GraphId graph, const Model& other, GraphId source) {
    CopyFrom(graph, adopt(other, source));
}

void Transaction::CopyFrom(onnx::ModelProto source) {
    takeIn();
    const Root old = m_model.root();
    if (old.main)
        eraseGraph(old.main);
    for (const GraphId function : old.functions)
        eraseGraph(function);
    Importer(*this, Importer::Origin::File).takeModel(std::move(source));
}

} // namespace graft
