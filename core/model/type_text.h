#pragma once

#include "core/model/onnx_fwd.h"

#include <string>
#include <vector>

namespace graft {

/// A run of a type's text. Symbols are drawn differently from numbers, so that "1" the name is not taken for 1.
struct TypePiece {
    std::string text;
    bool isSymbol = false;
    bool operator==(const TypePiece&) const = default;
};

/// "float32", "sequence<map<int64, float32>>"; "?" where it is unknown. `type` may be null throughout.
std::string typeName(const onnx::TypeProto* type, bool brief = false);
/// Null unless it is a tensor of known rank.
const onnx::TensorShapeProto* shapeOf(const onnx::TypeProto* type);
/// The element type of a tensor, else undefined.
int elementTypeOf(const onnx::TypeProto* type);
/// The shape as "batch×3×?×?", "scalar", or nothing if the rank is unknown. Other types than tensors give their name.
std::vector<TypePiece> shapePieces(const onnx::TypeProto* type);
std::string shapeText(const onnx::TypeProto* type);
/// Both: "float32 batch×3".
std::string typeText(const onnx::TypeProto* type);

onnx::TypeProto tensorType(const onnx::TensorProto& tensor);
/// Forgets the shapes at every depth.
void clearShapes(onnx::TypeProto& type);

} // namespace graft
