#include "core/rewrite/computing/expression_writer.h"

#include "core/base/text.h"

#include <map>

namespace graft {

TensorOperand ExpressionWriter::evaluate(const Expression& expression) {
    switch (expression.kind) {
    case Expression::Kind::Number:
        return {.real = static_cast<double>(expression.number), .whole = expression.number};
    case Expression::Kind::Real:
        return {.real = parseNumber<double>(expression.text).value_or(0)};
    case Expression::Kind::Name:
        if (expression.text == "inf")
            return {.real = std::numeric_limits<double>::infinity()};
        if (expression.text == "True" || expression.text == "False")
            return evaluate({.kind = Expression::Kind::Number, .number = expression.text == "True" ? 1 : 0});
        return {m_lookUp(expression.text)};
    case Expression::Kind::String:
        return {m_lookUp(expression.text)};
    case Expression::Kind::Call:
        return {callTensorFunction(*this, expression)};
    case Expression::Kind::Operation:
        if (expression.text == "negative")
            return negate(evaluate(expression.operands[0]));
        return {expression.text == "[,]" ? index(expression) : operate(expression)};
    default:
        fail("A value or a number is needed where a list stands.");
    }
}

ValueId ExpressionWriter::tensor(const Expression& expression) {
    const TensorOperand operand = evaluate(expression);
    return m_writer.converted(operand, m_writer.commonType({operand}));
}

std::int64_t ExpressionWriter::wholeNumber(const Expression& expression) {
    const std::optional<std::int64_t> whole = evaluate(expression).whole;
    if (!whole)
        fail("An axis, a size or an index must be written as a whole number.");
    return *whole;
}

Dims ExpressionWriter::wholeNumbers(const Expression& expression) {
    if (expression.kind != Expression::Kind::List)
        return {wholeNumber(expression)};
    Dims numbers;
    for (const Expression& item : expression.operands)
        numbers.push_back(wholeNumber(item));
    return numbers;
}

TensorOperand ExpressionWriter::negate(const TensorOperand& operand) {
    if (operand.value)
        return {m_writer.add("Neg", {operand.value})};
    TensorOperand negative{.real = -operand.real};
    if (operand.whole)
        negative.whole = -*operand.whole;
    return negative;
}

ValueId ExpressionWriter::operate(const Expression& expression) {
    static const std::map<std::string_view, std::string_view> opsBySign{
        {"+", "Add"},   {"-", "Sub"},     {"*", "Mul"},          {"/", "Div"},
        {"**", "Pow"},  {"@", "MatMul"},  {"==", "Equal"},       {"!=", "Equal"},
        {"<", "Less"},  {">", "Greater"}, {"<=", "LessOrEqual"}, {">=", "GreaterOrEqual"},
        {"and", "And"}, {"or", "Or"}};
    const std::string& sign = expression.text;
    const auto found = opsBySign.find(sign);
    if (found == opsBySign.end())
        fail("\"{}\" does not work on tensors. Use {}.", sign,
             sign == "if" ? "where(condition, a, b)" : "floor(a / b)");
    const std::string_view op = found->second;

    const std::vector operands{evaluate(expression.operands[0]), evaluate(expression.operands[1])};
    int type = m_writer.commonType(operands);
    if (op == "And" || op == "Or")
        type = dtype::boolean;
    else if ((op == "Div" || op == "Pow") && !isFloatType(type))
        type = dtype::float32;
    else if (type == dtype::boolean && op != "Equal")
        type = dtype::int64;

    if (op == "MatMul")
        return m_writer.add(op, {m_writer.converted(operands[0], type), m_writer.converted(operands[1], type)});
    const ValueId result = m_writer.add(op, m_writer.unified(operands, type));
    return sign == "!=" ? m_writer.add("Not", {result}) : result;
}

} // namespace graft
