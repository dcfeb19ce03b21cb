#pragma once

#include "core/model/model.h"
#include "core/model/tensor.h"
#include "core/ops/catalogue.h"

namespace graft {

// Attributes, tensors and shapes as users type them. Each text form reads back as the same value.

/// "int", "floats", "tensor".
std::string_view attributeTypeName(AttributeType type);
/// Undefined if there is no such type.
AttributeType attributeTypeNamed(std::string_view name);
/// The type that a text looks like, for an op whose signature is unknown.
AttributeType guessAttributeType(std::string_view text);

/// Lists are separated by commas, with or without brackets. An int may be true, false or, where the attribute holds
/// one, the name of an element type. `elementType` is for a tensor whose text names none.
onnx::AttributeProto parseAttribute(const std::string& name, AttributeType type, std::string_view text,
                                    int elementType = dtype::undefined);
/// None for what has no text form: graphs, sparse and large tensors, lists of tensors or types.
std::optional<std::string> attributeText(const Model& model, const onnx::AttributeProto& attribute);

/// `0.5` is a scalar, `[1]` and `1, 2` are vectors, and `int64[2,2] 1, 2, 3, 4` says all. `elementType` is used where
/// the text names none; if that is undefined too, whole numbers are int64 and others float32.
Tensor parseTensor(std::string_view text, int elementType = dtype::undefined);
std::string tensorText(const Tensor& tensor);
/// Just the elements: "0.5", "[1, 2]".
std::string elementsText(const Tensor& tensor);

/// Throws for a name that no element type has.
int parseElementType(std::string_view text);
/// `float32[batch,3]` or `sequence<int64>`. With no brackets the rank is unknown.
onnx::TypeProto parseType(std::string_view text);

/// `batch,3,?,640`: digits are sizes, `?` and -1 are unknown, the rest are names. `scalar` and `[]` have rank 0.
onnx::TensorShapeProto parseShape(std::string_view text);
std::string shapeLiteral(const onnx::TensorShapeProto& shape);

} // namespace graft
