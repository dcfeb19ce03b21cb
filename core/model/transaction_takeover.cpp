#include "core/base/error.h"
#include "core/model/tensor_proto.h"
#include "core/model/transaction.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Those that a weight, or an attribute of a node, names.
std::set<BlobId> blobsInUse(const Model& model) {
    std::set<BlobId> used;
    const auto addSparse = [&used](const onnx::SparseTensorProto& sparse) {
        used.insert({blobMarker(sparse.values()), blobMarker(sparse.indices())});
    };
    for (const ValueId id : model.values()) {
        const Value& value = model.value(id);
        if (value.initializer)
            used.insert(blobMarker(*value.initializer));
        if (value.sparseInitializer)
            addSparse(*value.sparseInitializer);
    }
    for (const GraphId graph : model.graphs()) {
        for (const NodeId id : model.nodes(graph)) {
            for (const onnx::AttributeProto& attribute : model.node(id).proto->attribute()) {
                used.insert(blobMarker(attribute.t()));
                for (const onnx::TensorProto& tensor : attribute.tensors())
                    used.insert(blobMarker(tensor));
                addSparse(attribute.sparse_tensor());
            }
        }
    }
    return used;
}

} // namespace

void Transaction::takeOver(const Model& later) {
    const auto swapChanged = [this]<class Key, class Record>(const Table<Key, Record>& own,
                                                             const Table<Key, Record>& other, std::uint32_t count) {
        for (Key id{0}; id.index < count; ++id.index)
            if (own[id] != other[id])
                swapIn(id, other[id]);
    };
    // The blobs keep their ids. Those that served only on the way are left empty, so that their files can go.
    const std::set<BlobId> used = blobsInUse(later);
    for (BlobId id{m_model.blobCount()}; id.index < later.blobCount(); ++id.index)
        addBlob(used.contains(id) ? later.blob(id) : Blob());

    m_model.m_next = later.m_next;
    // Nodes go out before any comes in, since a value can have only one producer and a place only one node.
    for (NodeId id{0}; id.index < later.m_next.node; ++id.index)
        if (m_model.has(id) && m_model.m_nodes[id] != later.m_nodes[id])
            swapIn(id, nullptr);
    swapChanged(m_model.m_nodes, later.m_nodes, later.m_next.node);
    swapChanged(m_model.m_values, later.m_values, later.m_next.value);
    swapChanged(m_model.m_graphs, later.m_graphs, later.m_next.graph);
    if (m_model.m_root != later.m_root)
        put(later.root());
}

} // namespace graft
