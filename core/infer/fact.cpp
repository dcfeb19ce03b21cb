#include "core/infer/fact.h"

#include "core/base/format.h"
#include "core/infer/dim_formulas.h"
#include "core/model/limits.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

using Dimension = onnx::TensorShapeProto::Dimension;

bool isSized(const Dimension& dim) {
    return dim.has_dim_value() && dim.dim_value() >= 0;
}

bool holdsBareMark(std::string_view text) {
    for (std::size_t i = 0; i < text.size(); ++i)
        if (isOpaque(text.substr(i, 1)) &&
            (i + 1 == text.size() || std::isdigit(static_cast<unsigned char>(text[i + 1])) == 0))
            return true;
    return false;
}

void addPart(std::string& key, std::string_view part) {
    ((key += std::to_string(part.size())) += ':') += part;
}

/// Rules read sizes, axes and scales, and never weights.
bool steersShapes(const onnx::TensorProto& tensor) {
    const int type = tensor.data_type();
    const bool isIndex = type == dtype::int64 || type == dtype::int32 || type == dtype::boolean;
    return elementCount({tensor.dims().data(), static_cast<std::size_t>(tensor.dims_size())}).value_or(UINT64_MAX) <=
           (isIndex ? 1024 : 16);
}

} // namespace

onnx::TensorShapeProto* innerShape(onnx::TypeProto& type) {
    if (type.sequence_type().has_elem_type())
        return innerShape(*type.mutable_sequence_type()->mutable_elem_type());
    if (type.optional_type().has_elem_type())
        return innerShape(*type.mutable_optional_type()->mutable_elem_type());
    if (type.map_type().has_value_type())
        return innerShape(*type.mutable_map_type()->mutable_value_type());
    return type.tensor_type().has_shape() ? type.mutable_tensor_type()->mutable_shape() : nullptr;
}

Shared<Fact> sealed(Fact fact) {
    onnx::TypeProto& type = fact.type;
    if (type.value_case() == onnx::TypeProto::VALUE_NOT_SET || (type.has_tensor_type() && elementTypeOf(&type) == 0))
        return nullptr;
    if (innerShape(type) && innerShape(type)->dim_size() > limits::rank)
        clearShapes(type);
    fact.hasBareMark = false;
    for (int axis = 0; innerShape(type) && axis < innerShape(type)->dim_size(); ++axis) {
        Dimension& dim = *innerShape(type)->mutable_dim(axis);
        dim.clear_denotation();
        if (dim.dim_value() < 0)
            dim.clear_dim_value();
        // The tensors in a sequence may differ, so a name there would claim too much.
        if (isOpaque(dim.dim_param()) && (type.has_sequence_type() || holdsBareMark(dim.dim_param()))) {
            writeDim(bareMark(dim.dim_param().contains(dataMark)), dim);
            fact.hasBareMark = type.has_tensor_type();
        }
    }
    fact.key = fact.fromData ? "d" : "s";
    addPart(fact.key, type.SerializeAsString());
    if (fact.constant)
        addPart(fact.key += 'c', constantKey(*fact.constant));
    if (fact.elements)
        for (const Element& element : *fact.elements)
            addPart(fact.key += 'e', element.real ? formatted("{:a}", *element.real)
                                                  : element.numerator.text() + "/" + element.denominator.text());
    if (fact.items) {
        fact.key += 'i';
        for (const Shared<Fact>& item : *fact.items)
            addPart(fact.key, item->key);
    }
    return share(std::move(fact));
}

Shared<Fact> factOfType(onnx::TypeProto type, bool fromData) {
    return sealed({.type = std::move(type), .fromData = fromData});
}

std::string constantKey(const onnx::TensorProto& tensor) {
    std::string key = std::to_string(tensor.data_type());
    for (const std::int64_t dim : tensor.dims())
        (key += ',') += std::to_string(dim);
    if (!steersShapes(tensor))
        return key;
    if (tensor.has_raw_data())
        return (key += '=') += tensor.raw_data();
    onnx::TensorProto unnamed = tensor;
    unnamed.clear_name();
    return (key += '#') += unnamed.SerializeAsString();
}

Shared<Fact> factOfConstant(const Model& model, Shared<onnx::TensorProto> tensor) {
    Fact fact{tensorType(*tensor)};
    const Blob* blob = model.blobOf(*tensor);
    if (steersShapes(*tensor) && dataProblem(model, *tensor).empty() && (!blob || blob->file->intact()))
        fact.constant = blob ? share(toProto(loadTensor(model, *tensor))) : std::move(tensor);
    return sealed(std::move(fact));
}

/// Ops see a sparse weight as the dense tensor that it stands for.
Shared<Fact> factOfSparse(const onnx::SparseTensorProto& tensor) {
    onnx::TensorProto dense;
    dense.set_data_type(tensor.values().data_type());
    *dense.mutable_dims() = tensor.dims();
    return factOfType(tensorType(dense));
}

bool sameFact(const Fact* a, const Fact* b) {
    return a == b || (a && b && a->key == b->key);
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

Shared<Fact> joinFacts(const Shared<Fact>& a, const Shared<Fact>& b, const SizeJoin& join) {
    if (!a || !b || typeName(&a->type) != typeName(&b->type))
        return nullptr;
    if (a->key == b->key)
        return a;
    const bool fromData = a->fromData || b->fromData;
    // An empty sequence says nothing of the tensors that come to be in it.
    const auto isEmpty = [](const Fact& fact) { return fact.items && fact.items->empty(); };
    if (isEmpty(*a) || isEmpty(*b))
        return factOfType(isEmpty(*a) ? b->type : a->type, fromData);
    onnx::TypeProto type = a->type;
    onnx::TypeProto other = b->type;
    if (!innerShape(type) || !innerShape(other) || innerShape(type)->dim_size() != innerShape(other)->dim_size()) {
        clearShapes(type);
        return factOfType(std::move(type), fromData);
    }
    const Formulas own = readDims(*innerShape(type));
    const Formulas others = readDims(*innerShape(other));
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
        if (own[axis].is(others[axis]))
            continue;
        Dimension& dim = *innerShape(type)->mutable_dim(static_cast<int>(axis));
        dim.Clear();
        writeDim(join(own[axis], others[axis]), dim);
    }
    return factOfType(std::move(type), fromData);
}

Formula bareMark(bool fromData) {
    return Formula::symbol(std::string(1, fromData ? dataMark : opaqueMark));
}

Shared<Fact> named(const Shared<Fact>& fact, ValueId value) {
    if (!fact || !fact->hasBareMark)
        return fact;
    Fact copy = *fact;
    int axis = 0;
    for (Dimension& dim : *innerShape(copy.type)->mutable_dim()) {
        if (holdsBareMark(dim.dim_param()))
            dim.set_dim_param(formatted("{}{}_{}", dim.dim_param(), value.index, axis));
        ++axis;
    }
    return sealed(std::move(copy));
}

Shared<Fact> withoutInnerNames(const Shared<Fact>& fact, const Facts& outside) {
    if (!fact || !isOpaque(fact->key))
        return fact;
    std::set<std::string> outerNames;
    for (const Shared<Fact>& outer : outside)
        if (const onnx::TensorShapeProto* shape = outer ? shapeOf(&outer->type) : nullptr)
            for (const Formula& size : readDims(*shape))
                outerNames.insert_range(size.symbols());
    const auto isInner = [&outerNames](const Formula& size) {
        return std::ranges::any_of(
            size.symbols(), [&](const std::string& name) { return isOpaque(name) && !outerNames.contains(name); });
    };
    Fact copy = *fact;
    if (onnx::TensorShapeProto* shape = innerShape(copy.type))
        for (const auto& [size, dim] : std::views::zip(readDims(*shape), *shape->mutable_dim()))
            if (isInner(size))
                writeDim(bareMark(dim.dim_param().contains(dataMark)), dim);
    if (copy.elements)
        for (Element& element : *copy.elements)
            if (isInner(element.numerator) || isInner(element.denominator))
                element = {};
    if (copy.items)
        for (Shared<Fact>& item : *copy.items)
            item = withoutInnerNames(item, outside);
    return sealed(std::move(copy));
}

} // namespace graft
