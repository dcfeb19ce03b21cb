#include "core/infer/fact.h"

#include "core/model/limits.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

using Dimension = onnx::TensorShapeProto::Dimension;

bool sameDim(const Dimension& a, const Dimension& b) {
    return a.value_case() == b.value_case() && a.dim_value() == b.dim_value() && a.dim_param() == b.dim_param();
}

bool sameShape(const onnx::TensorShapeProto& a, const onnx::TensorShapeProto& b) {
    return std::ranges::equal(a.dim(), b.dim(), sameDim);
}

bool isSized(const Dimension& dim) {
    return dim.has_dim_value() && dim.dim_value() >= 0;
}

} // namespace

bool sameType(const onnx::TypeProto& a, const onnx::TypeProto& b) {
    if (!a.has_tensor_type() || !b.has_tensor_type())
        return a.SerializeAsString() == b.SerializeAsString();
    return a.tensor_type().elem_type() == b.tensor_type().elem_type() &&
           a.tensor_type().has_shape() == b.tensor_type().has_shape() &&
           sameShape(a.tensor_type().shape(), b.tensor_type().shape());
}

bool sameFact(const Fact* a, const Fact* b) {
    if (a == b || !a || !b)
        return a == b;
    const bool sameElements =
        a->elements && b->elements ? sameShape(*a->elements, *b->elements) : !a->elements && !b->elements;
    return a->constant == b->constant && sameElements && sameType(a->type, b->type);
}

bool conflict(const onnx::TypeProto& a, const onnx::TypeProto& b) {
    if (!a.has_tensor_type() || !b.has_tensor_type())
        return false;
    if (elementTypeOf(&a) != 0 && elementTypeOf(&b) != 0 && elementTypeOf(&a) != elementTypeOf(&b))
        return true;
    return shapeOf(&a) && shapeOf(&b) &&
           !std::ranges::equal(shapeOf(&a)->dim(), shapeOf(&b)->dim(), [](const Dimension& x, const Dimension& y) {
               return !isSized(x) || !isSized(y) || x.dim_value() == y.dim_value();
           });
}

Shared<Fact> commonFact(const Shared<Fact>& a, const Shared<Fact>& b) {
    if (!a || !b || typeName(&a->type) != typeName(&b->type))
        return nullptr;
    if (sameType(a->type, b->type))
        return a;
    onnx::TypeProto type = a->type;
    const onnx::TensorShapeProto* other = shapeOf(&b->type);
    if (!type.tensor_type().has_shape() || !other || other->dim_size() != shapeOf(&type)->dim_size()) {
        clearShapes(type);
        return factOfType(std::move(type));
    }
    for (int axis = 0; axis < other->dim_size(); ++axis)
        if (Dimension& dim = *type.mutable_tensor_type()->mutable_shape()->mutable_dim(axis);
            !sameDim(dim, other->dim(axis)))
            dim.Clear();
    return factOfType(std::move(type));
}

Shared<Fact> factOfType(onnx::TypeProto type) {
    if (type.value_case() == onnx::TypeProto::VALUE_NOT_SET || (type.has_tensor_type() && elementTypeOf(&type) == 0))
        return nullptr;
    if (type.tensor_type().shape().dim_size() > limits::rank)
        clearShapes(type);
    if (type.tensor_type().has_shape())
        for (Dimension& dim : *type.mutable_tensor_type()->mutable_shape()->mutable_dim())
            if (dim.dim_value() < 0)
                dim.clear_dim_value();
    return share(Fact{.type = std::move(type)});
}

Shared<Fact> factOfConstant(Shared<onnx::TensorProto> tensor) {
    const Shared<Fact> typed = factOfType(tensorType(*tensor));
    return typed ? share(Fact{typed->type, std::move(tensor)}) : nullptr;
}

/// Ops see a sparse weight as the dense tensor that it stands for.
Shared<Fact> factOfSparse(const onnx::SparseTensorProto& tensor) {
    onnx::TensorProto dense;
    dense.set_data_type(tensor.values().data_type());
    *dense.mutable_dims() = tensor.dims();
    return factOfType(tensorType(dense));
}

} // namespace graft
