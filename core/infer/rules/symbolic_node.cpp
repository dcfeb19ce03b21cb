#include "core/infer/rules/symbolic_node.h"

#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"

namespace graft {

bool isFollowedFloat(int elementType) {
    return elementType == dtype::float32 || elementType == dtype::float64;
}

std::optional<Dims> followedDims(const onnx::TypeProto& type) {
    const int element = elementTypeOf(&type);
    const bool isInteger = element == dtype::int64 || element == dtype::int32 || element == dtype::boolean;
    if (!shapeOf(&type) || (!isInteger && !isFollowedFloat(element)))
        return std::nullopt;
    Dims dims;
    for (const onnx::TensorShapeProto::Dimension& dim : shapeOf(&type)->dim())
        dims.push_back(dim.has_dim_value() ? dim.dim_value() : -1);
    const std::uint64_t maxElements = isInteger ? 128 : 16;
    if (elementCount(dims).value_or(UINT64_MAX) > maxElements)
        return std::nullopt;
    return dims;
}

std::optional<Elements> elementsOf(const Fact& fact) {
    const std::optional<Dims> dims = followedDims(fact.type);
    if (!dims || fact.elements)
        return fact.elements;
    Elements elements(elementCount(*dims).value_or(0));
    if (!fact.constant)
        return elements;
    const Tensor tensor = toTensor(*fact.constant);
    for (std::size_t i = 0; i < elements.size(); ++i)
        elements[i] = isFollowedFloat(tensor.type)
                          ? Element::ofReal(tensor.numberAt(i))
                          : Formula(signExtended(tensor.bitsAt(i), elementType(tensor.type).bits));
    return elements;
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

std::optional<std::size_t> axisIndex(std::int64_t axis, std::size_t rank) {
    const auto size = static_cast<std::int64_t>(rank);
    if (axis < -size || axis >= size)
        return std::nullopt;
    return static_cast<std::size_t>(axis < 0 ? axis + size : axis);
}

int SymbolicNode::inputType(std::size_t slot) const {
    return has(slot) ? elementTypeOf(&m_call.inputs[slot]->type) : dtype::undefined;
}

std::optional<Formulas> SymbolicNode::shape(std::size_t slot) const {
    const onnx::TensorShapeProto* proto = has(slot) ? shapeOf(&m_call.inputs[slot]->type) : nullptr;
    return proto ? std::optional(readDims(*proto)) : std::nullopt;
}

std::optional<Elements> SymbolicNode::contents(std::size_t slot) const {
    return has(slot) ? elementsOf(*m_call.inputs[slot]) : std::nullopt;
}

std::optional<Formulas> SymbolicNode::elements(std::size_t slot) const {
    return contents(slot).transform(
        [](const Elements& all) { return all | std::views::transform(&Element::whole) | std::ranges::to<Formulas>(); });
}

Formula SymbolicNode::scalar(std::size_t slot) const {
    const Formulas all = elements(slot).value_or(Formulas());
    return all.size() == 1 ? all.front() : Formula();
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

bool SymbolicNode::need(const Condition& condition, Side about) const {
    const std::optional<bool> holds = condition.holds();
    if (!holds && !condition.left.text().empty() && !condition.right.text().empty() && !isOpaque(condition.text()))
        m_result.conditions.emplace_back(condition, about);
    return holds.value_or(true);
}

Formula SymbolicNode::sizeAt(Side side) const {
    const Formulas sizes =
        (side.part == Side::Part::Element ? elements(side.slot) : shape(side.slot)).value_or(Formulas());
    return side.index < sizes.size() ? sizes[side.index] : Formula();
}

void SymbolicNode::match(Side a, Side b, Condition::Kind kind) const {
    const Condition condition{kind, sizeAt(a), sizeAt(b)};
    if (need(condition, condition.left.number() ? b : a))
        return;
    const auto told = [this](Side side, const Formula& size) {
        return formatted("{} {} {} {} {}", inputLabel(&m_call.op, side.slot),
                         side.part == Side::Part::Element ? "asks for" : "has",
                         isOpaque(size.text()) ? "another size" : size.text(),
                         side.part == Side::Part::Element ? "at position" : "on axis", side.index);
    };
    throw Conflict(formatted("{} and {}, but they must be equal{}.", told(a, condition.left), told(b, condition.right),
                             kind == Condition::Kind::Broadcast ? ", or one of them 1" : ""),
                   {a, b});
}

} // namespace graft
