#include "core/model/export.h"

#include "core/model/proto_walk.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Leaves an equal name alone, so that a field that the file omitted stays omitted.
template <class Proto>
void updateName(Proto& proto, const std::string& name) {
    if (proto.name() != name)
        proto.set_name(name);
}

void addPorts(const Model& model, const IdList<Port>& ports,
              google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& into) {
    for (const Port& port : ports)
        if (model.has(port.value))
            updateName(*into.Add() = *port.info, model.value(port.value).name);
}

} // namespace

void addInitializer(onnx::GraphProto& graph, const Value& weight) {
    if (weight.initializer) {
        updateName(*graph.add_initializer() = *weight.initializer, weight.name);
        return;
    }
    onnx::SparseTensorProto& sparse = *graph.add_sparse_initializer() = *weight.sparseInitializer;
    if (sparse.values().name() != weight.name)
        sparse.mutable_values()->set_name(weight.name);
}

onnx::NodeProto toProto(const Model& model, NodeId id, const NodeHook& hook) {
    const Node& node = model.node(id);
    onnx::NodeProto proto = *node.proto;
    for (const ValueId input : node.inputs)
        proto.add_input(input ? model.value(input).name : std::string());
    for (const ValueId output : node.outputs)
        proto.add_output(output ? model.value(output).name : std::string());
    if (!node.bodies.empty()) {
        auto next = node.bodies.begin();
        forEachBody(proto,
                    [&](const std::string&, onnx::GraphProto& body) { body = toGraphProto(model, *next++, hook); });
    }
    if (hook)
        hook(id, proto);
    return proto;
}

onnx::GraphProto toGraphProto(const Model& model, GraphId id, const NodeHook& hook) {
    const Graph& graph = model.graph(id);
    onnx::GraphProto proto = graph.proto ? *graph.proto : onnx::GraphProto();
    for (const NodeId node : model.nodes(id))
        *proto.add_node() = toProto(model, node, hook);
    for (const ValueId weight : graph.initializers)
        addInitializer(proto, model.value(weight));
    addPorts(model, graph.inputs, *proto.mutable_input());
    addPorts(model, graph.outputs, *proto.mutable_output());
    addPorts(model, graph.valueInfo, *proto.mutable_value_info());
    return proto;
}

onnx::FunctionProto toFunctionProto(const Model& model, GraphId id, const NodeHook& hook) {
    onnx::FunctionProto proto = *model.graph(id).function;
    onnx::GraphProto content = toGraphProto(model, id, hook);
    for (const onnx::ValueInfoProto& input : content.input())
        proto.add_input(input.name());
    for (const onnx::ValueInfoProto& output : content.output())
        proto.add_output(output.name());
    proto.mutable_node()->Swap(content.mutable_node());
    proto.mutable_value_info()->Swap(content.mutable_value_info());
    return proto;
}

onnx::ModelProto toProto(const Model& model) {
    onnx::ModelProto proto = *model.root().proto;
    *proto.mutable_graph() = toGraphProto(model, model.main());
    for (const GraphId function : model.root().functions)
        *proto.add_functions() = toFunctionProto(model, function);
    return proto;
}

} // namespace graft
