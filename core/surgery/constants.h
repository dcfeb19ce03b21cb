#pragma once

#include "core/model/tensor.h"
#include "core/model/transaction.h"

#include "core/tensor/tensor_math.h"

namespace graft {

/// The proto for a tensor that an edit made. Large data goes to a nameless file, so that memory does not grow with the
/// weights. If `like`, which may be null, is saved in a data file, so is this.
onnx::TensorProto storeTensor(Transaction& transaction, const Tensor& tensor, const onnx::TensorProto* like = nullptr);

/// A weight, or where the graph can hold none a Constant node, named after `stem`.
ValueId addConstant(Transaction& transaction, GraphId graph, const std::string& stem, const Tensor& tensor,
                    const onnx::TensorProto* like = nullptr);
/// Makes a weight, a Constant node's output, or a value that nothing defines, hold this data. An input that gains data
/// stays an input.
void setConstantData(Transaction& transaction, ValueId id, onnx::TensorProto data);
/// Gives one input of a node this data. A constant that nothing else reads takes it, and keeps its name. Any other is
/// left as it is, and the input gets a new one that is named after `stem`.
void feedConstant(Transaction& transaction, Use input, const Tensor& tensor, const std::string& stem);

/// A dense constant that no caller can override, as it can a weight that is also an input from IR 4 on.
bool isFixed(const Model& model, ValueId id);
/// The data of a dense weight or Constant node. Throws for any other value.
Tensor loadConstant(const Model& model, ValueId id);
/// None unless the value is fixed, readable and has at most that many elements. `id` may be absent.
std::optional<Tensor> smallConstant(const Model& model, ValueId id, std::size_t most = 64);
/// The same for a tensor of integers.
std::optional<Dims> constantInts(const Model& model, ValueId id);

} // namespace graft
