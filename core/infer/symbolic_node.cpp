#include "core/infer/symbolic_node.h"

#include "core/model/limits.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

std::optional<Dims> fixedDims(const onnx::TypeProto& type) {
    if (!shapeOf(&type) ||
        !std::ranges::all_of(shapeOf(&type)->dim(), &onnx::TensorShapeProto::Dimension::has_dim_value))
        return std::nullopt;
    return shapeOf(&type)->dim() | std::views::transform(&onnx::TensorShapeProto::Dimension::dim_value) |
           std::ranges::to<Dims>();
}

/// The number of elements, if it is a tensor whose elements are followed.
std::optional<std::uint64_t> followedCount(const onnx::TypeProto& type) {
    if (!holdsIntegers(elementTypeOf(&type)))
        return std::nullopt;
    const std::optional<std::uint64_t> count =
        fixedDims(type).and_then([](const Dims& dims) { return elementCount(dims); });
    return count <= mostFollowedElements ? count : std::nullopt;
}

/// libonnx's numbers stand, except for 0, which its rule for Attention gives for any size that has a name.
void refineShape(Fact& fact, const Formulas& shape) {
    if (!fact.type.has_tensor_type() || shape.size() > limits::rank)
        return;
    if (shapeOf(&fact.type) && std::cmp_not_equal(shapeOf(&fact.type)->dim_size(), shape.size()))
        return;
    onnx::TensorShapeProto& own = *fact.type.mutable_tensor_type()->mutable_shape();
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
        onnx::TensorShapeProto::Dimension& dim = axis < own.dim_size() ? *own.mutable_dim(axis) : *own.add_dim();
        if (dim.has_dim_value() && dim.dim_value() == 0 && !shape[axis].is(0))
            dim.clear_dim_value();
        if (!dim.has_dim_value() && shape[axis].number().value_or(0) >= 0)
            writeDim(shape[axis], dim);
    }
}

} // namespace

bool holdsIntegers(int elementType) {
    return elementType == dtype::int64 || elementType == dtype::int32 || elementType == dtype::boolean;
}

std::optional<Dims> numbersOf(const std::optional<Formulas>& formulas) {
    if (!formulas ||
        !std::ranges::all_of(*formulas, [](const Formula& formula) { return formula.number().has_value(); }))
        return std::nullopt;
    return *formulas | std::views::transform([](const Formula& formula) { return formula.number().value_or(0); }) |
           std::ranges::to<Dims>();
}

Formulas formulasOf(const Dims& numbers) {
    return {numbers.begin(), numbers.end()};
}

Formula productOf(std::span<const Formula> factors) {
    return std::ranges::fold_left(factors, Formula(1), std::multiplies());
}

std::optional<std::size_t> axisIndex(std::int64_t axis, std::size_t rank) {
    const auto size = static_cast<std::int64_t>(rank);
    return axis >= -size && axis < size ? std::optional(static_cast<std::size_t>(axis < 0 ? axis + size : axis))
                                        : std::nullopt;
}

std::optional<Formulas> SymbolicNode::shape(std::size_t slot) const {
    const onnx::TensorShapeProto* proto = has(slot) ? shapeOf(&m_call.inputs[slot]->type) : nullptr;
    return proto ? std::optional(readDims(*proto)) : std::nullopt;
}

std::optional<Tensor> SymbolicNode::smallConstant(std::size_t slot) const {
    const onnx::TensorProto* proto = has(slot) ? m_call.inputs[slot]->constant.get() : nullptr;
    if (!proto || elementCount(dimsOf(*proto)) > mostFollowedElements || !dataProblem(m_call.model, *proto).empty())
        return std::nullopt;
    const Blob* blob = m_call.model.blobOf(*proto);
    return !blob || blob->file->intact() ? std::optional(loadTensor(m_call.model, *proto)) : std::nullopt;
}

std::optional<Formulas> SymbolicNode::elements(std::size_t slot) const {
    const std::optional<std::uint64_t> count = has(slot) ? followedCount(m_call.inputs[slot]->type) : std::nullopt;
    if (!count)
        return std::nullopt;
    if (const std::optional<onnx::TensorShapeProto>& known = m_call.inputs[slot]->elements)
        return readDims(*known);
    Formulas formulas(*count);
    if (const std::optional<Tensor> tensor = smallConstant(slot))
        for (std::size_t i = 0; i < formulas.size(); ++i)
            formulas[i] = signExtended(tensor->bitsAt(i), elementType(tensor->type).bits);
    return formulas;
}

std::optional<std::vector<double>> SymbolicNode::reals(std::size_t slot) const {
    const std::optional<Tensor> tensor = smallConstant(slot);
    if (!tensor || !elementType(tensor->type).isReal())
        return std::nullopt;
    std::vector<double> numbers(tensor->count());
    for (std::size_t i = 0; i < numbers.size(); ++i)
        numbers[i] = tensor->numberAt(i);
    return numbers;
}

const onnx::AttributeProto* SymbolicNode::attribute(std::string_view name) const {
    const auto found = std::ranges::find(m_call.node.attribute(), name, &onnx::AttributeProto::name);
    return found == m_call.node.attribute().end() ? nullptr : &*found;
}

std::int64_t SymbolicNode::integer(std::string_view attribute, std::int64_t fallback) const {
    return this->attribute(attribute) ? this->attribute(attribute)->i() : fallback;
}

std::string SymbolicNode::text(std::string_view attribute, const std::string& fallback) const {
    return this->attribute(attribute) ? this->attribute(attribute)->s() : fallback;
}

Dims SymbolicNode::integers(std::string_view attribute, Dims fallback) const {
    const onnx::AttributeProto* found = this->attribute(attribute);
    return found ? Dims(found->ints().begin(), found->ints().end()) : std::move(fallback);
}

std::optional<Formulas> SymbolicNode::list(std::string_view attribute, std::size_t slot,
                                           std::optional<Formulas> fallback) const {
    if (this->attribute(attribute))
        return formulasOf(integers(attribute));
    return has(slot) ? elements(slot) : std::move(fallback);
}

void refineOutputs(const RuleCall& call, Facts& outputs) {
    if (!call.op.domain.empty() || outputs.empty())
        return;
    const SymbolicNode node(call);
    const std::vector<Formulas> shapes = symbolicShapes(node);
    for (std::size_t slot = 0; slot < std::min(shapes.size(), outputs.size()); ++slot) {
        if (!outputs[slot])
            continue;
        Fact fact = *outputs[slot];
        refineShape(fact, shapes[slot]);
        outputs[slot] = share(std::move(fact));
    }
    const std::optional<std::uint64_t> count = outputs[0] ? followedCount(outputs[0]->type) : std::nullopt;
    const std::optional<Formulas> elements =
        count ? symbolicElements(node, fixedDims(outputs[0]->type).value_or(Dims())) : std::nullopt;
    if (!elements || elements->size() != count || std::ranges::none_of(*elements, &Formula::isKnown))
        return;
    onnx::TensorShapeProto written;
    for (const Formula& element : *elements) {
        const std::int64_t number = element.number().value_or(0);
        const bool wraps = elementTypeOf(&outputs[0]->type) == dtype::int32 && !std::in_range<std::int32_t>(number);
        writeDim(wraps ? Formula() : element, *written.add_dim());
    }
    outputs[0] = share(Fact{outputs[0]->type, nullptr, std::move(written)});
}

} // namespace graft
