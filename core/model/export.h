#pragma once

#include "core/model/model.h"

namespace graft {

// Records back to protos. Large tensors still carry their blob markers instead of bytes.

/// Told of each node as it is written, inner ones first, and free to change it.
using NodeHook = std::function<void(NodeId, onnx::NodeProto&)>;

onnx::ModelProto toProto(const Model& model);
onnx::NodeProto toProto(const Model& model, NodeId id, const NodeHook& hook = {});
/// For a function: its nodes and ports as a graph.
onnx::GraphProto toGraphProto(const Model& model, GraphId id, const NodeHook& hook = {});
onnx::FunctionProto toFunctionProto(const Model& model, GraphId id, const NodeHook& hook = {});
void addInitializer(onnx::GraphProto& graph, const Value& weight);

} // namespace graft
