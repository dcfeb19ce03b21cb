#include "core/ops/shape_evaluator.h"

#include "core/model/element_type.h"

#include <onnx/onnx_pb.h>

#include <cmath>

namespace graft {
namespace {

using enum Expression::Kind;
using Terms = std::vector<ShapeTerm>;

std::size_t weightOf(const ShapeTerm& term) {
    std::size_t weight = 1;
    if (!term.items)
        return weight;
    for (const ShapeTerm& item : *term.items)
        weight += weightOf(item);
    return weight;
}

constexpr std::size_t heaviestList = 4096;

/// Unknown if it is too large, as each line could otherwise double what the last one made.
ShapeTerm listOf(Terms items) {
    ShapeTerm list{.items = std::move(items)};
    return weightOf(list) <= heaviestList ? list : ShapeTerm();
}

std::size_t slotOf(const std::vector<OpParameter>& parameters, const std::string& name) {
    return static_cast<std::size_t>(std::ranges::find(parameters, name, &OpParameter::name) - parameters.begin());
}

ShapeTerm termOf(const onnx::AttributeProto* attribute) {
    const auto whole = [](float number) {
        return ShapeTerm{std::abs(number) < 1e9F && number == std::floor(number)
                             ? Formula(static_cast<std::int64_t>(number))
                             : Formula()};
    };
    switch (attribute ? attribute->type() : onnx::AttributeProto::UNDEFINED) {
    case onnx::AttributeProto::INT:
        return {attribute->i()};
    case onnx::AttributeProto::FLOAT:
        return whole(attribute->f());
    case onnx::AttributeProto::STRING:
        return {.text = attribute->s()};
    case onnx::AttributeProto::INTS:
        return ShapeTerm::of(Formulas(attribute->ints().begin(), attribute->ints().end()));
    case onnx::AttributeProto::FLOATS:
        return listOf(attribute->floats() | std::views::transform(whole) | std::ranges::to<Terms>());
    case onnx::AttributeProto::STRINGS:
        return listOf(attribute->strings() |
                      std::views::transform([](const std::string& text) { return ShapeTerm{.text = text}; }) |
                      std::ranges::to<Terms>());
    default:
        return {};
    }
}

Formula truthOf(const ShapeTerm& term) {
    return 1 - isEqual(term.size, 0);
}

Formula equality(const ShapeTerm& a, const ShapeTerm& b) {
    if (a.text && b.text)
        return a.text == b.text ? 1 : 0;
    if (!a.items || !b.items)
        return isEqual(a.size, b.size);
    Formula all = a.items->size() == b.items->size() ? 1 : 0;
    for (const auto& [x, y] : std::views::zip(*a.items, *b.items))
        all = select(all, equality(x, y), 0);
    return all;
}

ShapeTerm either(const Formula& condition, const ShapeTerm& a, const ShapeTerm& b) {
    if (!a.items || !b.items || a.items->size() != b.items->size())
        return {select(condition, a.size, b.size)};
    Terms items;
    for (const auto& [x, y] : std::views::zip(*a.items, *b.items))
        items.push_back(either(condition, x, y));
    return listOf(std::move(items));
}

std::optional<std::size_t> indexIn(const Terms& list, const ShapeTerm& index) {
    const std::int64_t i = index.size.number().value_or(INT32_MAX);
    if (i < -std::ssize(list) || i >= std::ssize(list))
        return std::nullopt;
    return static_cast<std::size_t>(i < 0 ? i + std::ssize(list) : i);
}

ShapeTerm operateOnList(const std::string& op, Terms list, const ShapeTerm& other) {
    if (op == "[]")
        return indexIn(list, other).transform([&list](std::size_t i) { return list[i]; }).value_or(ShapeTerm());
    if (op == "+" && other.items) {
        list.append_range(*other.items);
        return listOf(std::move(list));
    }
    const std::int64_t times = other.size.number().value_or(INT64_MAX);
    if (op != "*" || std::cmp_greater(times, heaviestList / weightOf({.items = list})))
        return {};
    return listOf(std::views::repeat(list, std::max<std::int64_t>(times, 0)) | std::views::join |
                  std::ranges::to<Terms>());
}

} // namespace

ShapeTerm ShapeTerm::of(const std::optional<Formulas>& sizes) {
    return sizes ? listOf(*sizes | std::views::transform([](const Formula& size) { return ShapeTerm{size}; }) |
                          std::ranges::to<Terms>())
                 : ShapeTerm();
}

std::optional<Formulas> ShapeTerm::sizes() const {
    return items.transform(
        [](const Terms& list) { return list | std::views::transform(&ShapeTerm::size) | std::ranges::to<Formulas>(); });
}

std::optional<std::size_t> ShapeEvaluator::argumentCount(std::string_view function) {
    static const std::map<std::string_view, std::size_t> counts{
        {"len", 1},   {"sum", 1},     {"prod", 1}, {"has", 1}, {"values", 1},
        {"dtype", 1}, {"replace", 3}, {"min", 0},  {"max", 0}, {"broadcast", 0}};
    return counts.contains(function) ? std::optional(counts.at(function)) : std::nullopt;
}

ShapeTerm ShapeEvaluator::evaluate(const Expression& expression) {
    switch (expression.kind) {
    case Number:
        return {expression.number};
    case String:
        return {.text = expression.text};
    case Name:
        return lookUp(expression.text);
    case List:
        return listOf(expression.operands | std::views::transform(std::bind_front(&ShapeEvaluator::evaluate, this)) |
                      std::ranges::to<Terms>());
    case Call:
        return expression.text.starts_with("onnx.") ? callStandard(expression) : call(expression);
    case Operation:
        return expression.text == "[:]" ? slice(expression) : operate(expression);
    default:
        return {};
    }
}

ShapeTerm ShapeEvaluator::lookUp(const std::string& name) const {
    if (const auto defined = m_names.find(name); defined != m_names.end())
        return defined->second;
    if (const std::size_t first = slotOf(m_op.inputs, name); first < m_op.inputs.size()) {
        if (m_op.inputs[first].arity != OpParameter::Arity::Variadic)
            return ShapeTerm::of(m_node.shape(first));
        Terms shapes;
        for (std::size_t slot = first; slot < m_node.inputCount(); ++slot)
            shapes.push_back(ShapeTerm::of(m_node.shape(slot)));
        return listOf(std::move(shapes));
    }
    if (m_op.attribute(name))
        return termOf(m_node.attribute(name));
    if (name == "data")
        return {ShapeContext::dataSize()};
    const ElementType* type = findElementType(name);
    return {type ? Formula(type->number) : Formula()};
}

ShapeTerm ShapeEvaluator::operate(const Expression& expression) {
    const std::string& op = expression.text;
    const std::vector<Expression>& operands = expression.operands;
    if (op == "if") {
        const Formula condition = truthOf(evaluate(operands[1]));
        if (!condition.number())
            return either(condition, evaluate(operands[0]), evaluate(operands[2]));
        return evaluate(condition.is(0) ? operands[2] : operands[0]);
    }
    const ShapeTerm a = evaluate(operands[0]);
    const ShapeTerm b = evaluate(operands[1]);
    if (op == "==" || op == "!=")
        return {op == "==" ? equality(a, b) : 1 - equality(a, b)};
    if (a.items)
        return operateOnList(op, *a.items, b);
    if (op == "and" || op == "or")
        return {op == "and" ? select(truthOf(a), truthOf(b), 0) : select(truthOf(a), 1, truthOf(b))};
    using Arithmetic = Formula (*)(const Formula&, const Formula&);
    static const std::map<std::string_view, Arithmetic> arithmetic{
        {"+", [](const Formula& x, const Formula& y) { return x + y; }},
        {"-", [](const Formula& x, const Formula& y) { return x - y; }},
        {"*", [](const Formula& x, const Formula& y) { return x * y; }},
        {"//", floorDiv},
        {"%", modulo},
        {"<", isLess},
        {">", [](const Formula& x, const Formula& y) { return isLess(y, x); }},
        {"<=", [](const Formula& x, const Formula& y) { return 1 - isLess(y, x); }},
        {">=", [](const Formula& x, const Formula& y) { return 1 - isLess(x, y); }}};
    // Each "data" has the same name here, and two must not cancel.
    if (a.size.is(ShapeContext::dataSize()) || b.size.is(ShapeContext::dataSize()))
        return {ShapeContext::dataSize()};
    return arithmetic.contains(op) ? ShapeTerm{arithmetic.at(op)(a.size, b.size)} : ShapeTerm();
}

ShapeTerm ShapeEvaluator::slice(const Expression& expression) {
    const std::optional<Terms> list = evaluate(expression.operands[0]).items;
    const auto bound = [&](std::size_t operand, std::int64_t fallback) {
        return expression.operands[operand].kind == Omitted ? std::optional(fallback)
                                                            : evaluate(expression.operands[operand]).size.number();
    };
    const std::int64_t step = std::clamp<std::int64_t>(bound(3, 1).value_or(0), INT32_MIN, INT32_MAX);
    const std::optional<std::int64_t> start = bound(1, step > 0 ? 0 : -1);
    const std::optional<std::int64_t> end = bound(2, step > 0 ? INT32_MAX : INT32_MIN);
    if (!list || !start || !end || step == 0)
        return {};
    const auto position = [step, size = std::ssize(*list)](std::int64_t index) {
        return std::clamp<std::int64_t>(index < 0 ? index + size : index, step > 0 ? 0 : -1,
                                        step > 0 ? size : size - 1);
    };
    Terms part;
    for (std::int64_t i = position(*start); step > 0 ? i < position(*end) : i > position(*end); i += step)
        part.push_back((*list)[static_cast<std::size_t>(i)]);
    return listOf(std::move(part));
}

ShapeTerm ShapeEvaluator::call(const Expression& expression) {
    const std::string& function = expression.text;
    const std::string& name = expression.operands.front().text;
    const std::size_t slot = slotOf(m_op.inputs, name);
    if (function == "has") {
        bool has = false;
        if (m_op.attribute(name))
            has = m_node.setsAttribute(name);
        else if (slot < m_op.inputs.size())
            has = m_node.hasInput(slot);
        else
            has = m_node.hasOutput(slotOf(m_op.outputs, name));
        return {has ? 1 : 0};
    }
    if (function == "values")
        return ShapeTerm::of(m_node.elements(slot));
    if (function == "dtype")
        return {m_node.inputType(slot) == dtype::undefined ? Formula() : m_node.inputType(slot)};

    Terms arguments;
    for (const Expression& operand : expression.operands)
        arguments.push_back(evaluate(operand));
    std::optional<Formulas> sizes = arguments.front().sizes();
    if (function == "min" || function == "max") {
        const Formulas all = (arguments.size() == 1 ? sizes : listOf(arguments).sizes()).value_or(Formulas());
        return {
            std::ranges::fold_left_first(all, std::bind_back(Formula::extreme, function == "max")).value_or(Formula())};
    }
    if (!sizes)
        return {};
    if (function == "broadcast") {
        for (const ShapeTerm& other : arguments)
            sizes = sizes && other.items ? std::optional(broadcast(*sizes, other.sizes().value_or(Formulas())))
                                         : std::nullopt;
        return ShapeTerm::of(sizes);
    }
    if (function == "len")
        return {Formula(std::ssize(*sizes))};
    if (function != "replace")
        return {function == "sum" ? sumOf(*sizes) : productOf(*sizes)};
    Terms list = arguments[0].items.value_or(Terms());
    const std::optional<std::size_t> index = indexIn(list, arguments[1]);
    if (!index)
        return {};
    list[*index] = arguments[2];
    return listOf(std::move(list));
}

ShapeTerm ShapeEvaluator::callStandard(const Expression& expression) {
    std::vector<Formulas> inputs;
    std::vector<onnx::AttributeProto> attributes;
    for (const Expression& operand : expression.operands) {
        const ShapeTerm value = evaluate(operand.kind == Keyword ? operand.operands.front() : operand);
        if (operand.kind != Keyword) {
            const bool isMany = value.items && std::ranges::any_of(*value.items, [](const ShapeTerm& item) {
                                    return item.items.has_value();
                                });
            const Terms shapes = isMany ? value.items.value_or(Terms()) : Terms{value};
            for (const ShapeTerm& shape : shapes) {
                if (!shape.items)
                    return {};
                inputs.push_back(shape.sizes().value_or(Formulas()));
            }
            continue;
        }
        onnx::AttributeProto& attribute = attributes.emplace_back();
        attribute.set_name(operand.text);
        if (value.text) {
            attribute.set_type(onnx::AttributeProto::STRING);
            attribute.set_s(*value.text);
            continue;
        }
        attribute.set_type(value.items ? onnx::AttributeProto::INTS : onnx::AttributeProto::INT);
        for (const Formula& size : value.sizes().value_or(Formulas{value.size})) {
            const std::optional<std::int64_t> number = size.number();
            if (!number)
                return {};
            if (value.items)
                attribute.add_ints(*number);
            else
                attribute.set_i(*number);
        }
    }
    return ShapeTerm::of(m_node.standardShape(expression.text.substr(5), inputs, attributes));
}

} // namespace graft
