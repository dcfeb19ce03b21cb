#include "core/model/type_text.h"

#include "core/base/text.h"
#include "core/model/element_type.h"

#include <onnx/onnx_pb.h>

namespace graft {

std::string typeName(const onnx::TypeProto* type, bool brief) {
    const auto element = [brief](int number) {
        const ElementType& known = elementType(number);
        return std::string(brief || known.number == dtype::undefined ? known.shortName : known.name);
    };
    switch (type ? type->value_case() : onnx::TypeProto::VALUE_NOT_SET) {
    case onnx::TypeProto::kTensorType:
        return element(type->tensor_type().elem_type());
    case onnx::TypeProto::kSparseTensorType:
        return formatted("sparse<{}>", element(type->sparse_tensor_type().elem_type()));
    case onnx::TypeProto::kSequenceType:
        return formatted("sequence<{}>", typeName(&type->sequence_type().elem_type(), brief));
    case onnx::TypeProto::kOptionalType:
        return formatted("optional<{}>", typeName(&type->optional_type().elem_type(), brief));
    case onnx::TypeProto::kMapType:
        return formatted("map<{}, {}>", element(type->map_type().key_type()),
                         typeName(&type->map_type().value_type(), brief));
    case onnx::TypeProto::kOpaqueType:
        return formatted("opaque<{}>", type->opaque_type().name());
    default:
        return "?";
    }
}

const onnx::TensorShapeProto* shapeOf(const onnx::TypeProto* type) {
    if (type && type->tensor_type().has_shape())
        return &type->tensor_type().shape();
    return type && type->sparse_tensor_type().has_shape() ? &type->sparse_tensor_type().shape() : nullptr;
}

int elementTypeOf(const onnx::TypeProto* type) {
    return type ? type->tensor_type().elem_type() : dtype::undefined;
}

std::vector<TypePiece> shapePieces(const onnx::TypeProto* type) {
    const onnx::TensorShapeProto* shape = shapeOf(type);
    if (!shape) {
        const bool isOther = type && !type->has_tensor_type() && type->value_case() != onnx::TypeProto::VALUE_NOT_SET;
        if (!isOther)
            return {};
        return {{typeName(type, true)}};
    }
    if (shape->dim().empty())
        return {{"scalar"}};
    std::vector<TypePiece> pieces;
    const auto addPlain = [&pieces](const std::string& text) {
        if (pieces.empty() || pieces.back().isSymbol)
            pieces.emplace_back();
        pieces.back().text += text;
    };
    for (int axis = 0; axis < shape->dim_size(); ++axis) {
        if (axis > 0)
            addPlain("×");
        if (TypePiece piece = dimPiece(*shape, axis); piece.isSymbol)
            pieces.push_back(std::move(piece));
        else
            addPlain(piece.text);
    }
    return pieces;
}

TypePiece dimPiece(const onnx::TensorShapeProto& shape, int axis) {
    const onnx::TensorShapeProto::Dimension& dim = shape.dim(axis);
    if (dim.dim_param().contains(dataMark))
        return {std::string(dataSizeText), true};
    if (dim.dim_param().empty() || isOpaque(dim.dim_param()))
        return {dim.has_dim_value() && dim.dim_value() >= 0 ? std::to_string(dim.dim_value()) : "?"};
    const bool isFormula = dim.dim_param().find_first_of(" +-*/") != std::string::npos && shape.dim_size() > 1;
    return {isFormula ? "(" + dim.dim_param() + ")" : dim.dim_param(), true};
}

std::string shapeText(const onnx::TypeProto* type) {
    return joined(shapePieces(type), "", [](const TypePiece& piece) { return piece.text; });
}

std::string typeText(const onnx::TypeProto* type) {
    return shapeOf(type) ? typeName(type) + " " + shapeText(type) : typeName(type);
}

onnx::TypeProto tensorType(const onnx::TensorProto& tensor) {
    onnx::TypeProto type;
    type.mutable_tensor_type()->set_elem_type(tensor.data_type());
    onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const std::int64_t dim : tensor.dims())
        shape.add_dim()->set_dim_value(dim);
    return type;
}

void clearShapes(onnx::TypeProto& type) {
    if (type.has_tensor_type())
        type.mutable_tensor_type()->clear_shape();
    else if (type.has_sparse_tensor_type())
        type.mutable_sparse_tensor_type()->clear_shape();
    else if (type.sequence_type().has_elem_type())
        clearShapes(*type.mutable_sequence_type()->mutable_elem_type());
    else if (type.optional_type().has_elem_type())
        clearShapes(*type.mutable_optional_type()->mutable_elem_type());
    else if (type.map_type().has_value_type())
        clearShapes(*type.mutable_map_type()->mutable_value_type());
}

} // namespace graft
