#pragma once

#include "core/model/onnx_fwd.h"

#include <cstdint>
#include <functional>
#include <string>

namespace graft {

enum class TensorRole : std::uint8_t {
    /// An initializer, or the value of a Constant node.
    Weight,
    /// In any other attribute, or a part of a sparse tensor.
    Other,
};

using TensorVisitor = std::function<void(onnx::TensorProto&, TensorRole)>;

/// Every tensor at any depth: in attributes, bodies, functions and training graphs too.
void forEachTensor(onnx::ModelProto& model, const TensorVisitor& visit);
void forEachTensor(onnx::GraphProto& graph, const TensorVisitor& visit);

/// The graphs in the node's own attributes, each with the name of its attribute.
void forEachBody(onnx::NodeProto& node, const std::function<void(const std::string&, onnx::GraphProto&)>& visit);

} // namespace graft
