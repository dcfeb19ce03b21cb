#pragma once

#include "core/model/model.h"
#include "core/model/tensor.h"

namespace graft {

/// From whichever field holds the data. Throws if there is not as much as the shape needs.
Tensor toTensor(const onnx::TensorProto& proto);
/// Reads the bytes from their file if the proto only points to them.
Tensor loadTensor(const Model& model, const onnx::TensorProto& proto);
/// Replaces the proto's blob marker, if it has one, by the data.
void loadInto(const Model& model, onnx::TensorProto& proto);
onnx::TensorProto toProto(const Tensor& tensor, const std::string& name = {});

Dims dimsOf(const onnx::TensorProto& proto);
/// Why the tensor's data cannot be right, judged without reading it. Empty if nothing is wrong.
std::string dataProblem(const Model& model, const onnx::TensorProto& proto);

/// The tensor of a dense weight or of a Constant node's `value`, else null.
const onnx::TensorProto* storedTensor(const Model& model, ValueId id);
/// A weight, or the output of a Constant node.
bool isConstant(const Model& model, ValueId id);
/// The tensor that an attribute of a Constant node stands for, in any of its dense forms.
std::optional<onnx::TensorProto> constantFromAttribute(const onnx::AttributeProto& attribute);
/// The tensor of a sparse weight or of a Constant node's `sparse_value`, else null.
const onnx::SparseTensorProto* sparseTensor(const Model& model, ValueId id);

/// The data of a dense weight or Constant node. None for other values.
std::optional<onnx::TensorProto> constantTensor(const Model& model, ValueId id);

/// With no shape. A sequence has the type of its first item.
onnx::TypeProto typeOf(const Datum& datum);
/// The same, and a tensor has its shape.
onnx::TypeProto typeWithShapeOf(const Datum& datum);

} // namespace graft
