#pragma once

#include "core/model/onnx_fwd.h"

#include <string>
#include <vector>

namespace graft {

// An inferred size that has no formula still gets a name, so that its uses are known to be equal. Such a name starts
// with one of these marks, and is neither shown nor saved.
constexpr char dataMark = '\x01';
constexpr char opaqueMark = '\x02';
/// Whether the text of a dimension holds such a name.
inline bool isOpaque(std::string_view dim) {
    return dim.contains(dataMark) || dim.contains(opaqueMark);
}
/// How a size that depends on data is shown.
constexpr std::string_view dataSizeText = "‹data›";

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
/// One dimension, as it stands among those.
TypePiece dimPiece(const onnx::TensorShapeProto& shape, int axis);
std::string shapeText(const onnx::TypeProto* type);
/// Both: "float32 batch×3".
std::string typeText(const onnx::TypeProto* type);

onnx::TypeProto tensorType(const onnx::TensorProto& tensor);
/// Forgets the shapes at every depth.
void clearShapes(onnx::TypeProto& type);

} // namespace graft
