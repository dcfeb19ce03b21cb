#include "core/model/proto_walk.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

void visitSparse(onnx::SparseTensorProto& sparse, const TensorVisitor& visit) {
    if (sparse.has_values())
        visit(*sparse.mutable_values(), TensorRole::Other);
    if (sparse.has_indices())
        visit(*sparse.mutable_indices(), TensorRole::Other);
}

void visitAttribute(onnx::AttributeProto& attribute, TensorRole role, const TensorVisitor& visit) {
    if (attribute.has_t())
        visit(*attribute.mutable_t(), role);
    if (attribute.has_sparse_tensor())
        visitSparse(*attribute.mutable_sparse_tensor(), visit);
    if (attribute.has_g())
        forEachTensor(*attribute.mutable_g(), visit);
    for (onnx::TensorProto& tensor : *attribute.mutable_tensors())
        visit(tensor, TensorRole::Other);
    for (onnx::SparseTensorProto& sparse : *attribute.mutable_sparse_tensors())
        visitSparse(sparse, visit);
    for (onnx::GraphProto& graph : *attribute.mutable_graphs())
        forEachTensor(graph, visit);
}

void visitNodes(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, const TensorVisitor& visit) {
    for (onnx::NodeProto& node : nodes)
        for (onnx::AttributeProto& attribute : *node.mutable_attribute())
            visitAttribute(attribute, node.op_type() == "Constant" ? TensorRole::Weight : TensorRole::Other, visit);
}

} // namespace

void forEachTensor(onnx::GraphProto& graph, const TensorVisitor& visit) {
    visitNodes(*graph.mutable_node(), visit);
    for (onnx::TensorProto& tensor : *graph.mutable_initializer())
        visit(tensor, TensorRole::Weight);
    for (onnx::SparseTensorProto& sparse : *graph.mutable_sparse_initializer())
        visitSparse(sparse, visit);
}

void forEachTensor(onnx::ModelProto& model, const TensorVisitor& visit) {
    if (model.has_graph())
        forEachTensor(*model.mutable_graph(), visit);
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
        visitNodes(*function.mutable_node(), visit);
        for (onnx::AttributeProto& attribute : *function.mutable_attribute_proto())
            visitAttribute(attribute, TensorRole::Other, visit);
    }
    for (onnx::TrainingInfoProto& training : *model.mutable_training_info()) {
        if (training.has_initialization())
            forEachTensor(*training.mutable_initialization(), visit);
        if (training.has_algorithm())
            forEachTensor(*training.mutable_algorithm(), visit);
    }
}

void forEachBody(onnx::NodeProto& node, const std::function<void(const std::string&, onnx::GraphProto&)>& visit) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g())
            visit(attribute.name(), *attribute.mutable_g());
        for (onnx::GraphProto& graph : *attribute.mutable_graphs())
            visit(attribute.name(), graph);
    }
}

} // namespace graft
