#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formula/expression.h"
#include "core/formula/formula.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

using SizeOfName = std::function<Formula(const std::string&)>;

Formula formulaOf(const Expression& expression, const SizeOfName& sizeOf);

Formula formulaOfOperation(const Expression& operation, const SizeOfName& sizeOf) {
    if (operation.operands.size() != 2)
        return {};
    const Formula left = formulaOf(operation.operands[0], sizeOf);
    const Formula right = formulaOf(operation.operands[1], sizeOf);
    const std::string& op = operation.text;
    if (op == "+")
        return left + right;
    if (op == "-")
        return left - right;
    if (op == "*")
        return left * right;
    if (op == "//")
        return floorDiv(left, right);
    return op == "%" ? modulo(left, right) : Formula();
}

Formula formulaOfCall(const Expression& call, const SizeOfName& sizeOf) {
    // SymPy, which the dynamo exporter uses, writes Min and Max.
    const std::string function = lowerCase(call.text);
    if ((function != "min" && function != "max") || call.operands.empty())
        return {};
    Formula result = formulaOf(call.operands.front(), sizeOf);
    for (const Expression& operand : call.operands | std::views::drop(1)) {
        const Formula next = formulaOf(operand, sizeOf);
        result = function == "min" ? minOf(result, next) : maxOf(result, next);
    }
    return result;
}

/// Unknown for all that is no arithmetic of sizes, such as a list or a comparison.
Formula formulaOf(const Expression& expression, const SizeOfName& sizeOf) {
    switch (expression.kind) {
    case Expression::Kind::Number:
        return expression.number;
    case Expression::Kind::Name:
        return isSizeName(expression.text) || isOpaque(expression.text) ? sizeOf(expression.text) : Formula();
    case Expression::Kind::Operation:
        return formulaOfOperation(expression, sizeOf);
    case Expression::Kind::Call:
        return formulaOfCall(expression, sizeOf);
    default:
        return {};
    }
}

} // namespace

Formula Formula::parse(std::string_view text, const SizeOfName& valueOf) {
    // Most sizes are a plain name, which may also be a word of the syntax, such as "not".
    if (isSizeName(text))
        return valueOf(std::string(text));
    Expression expression;
    try {
        expression = parseExpression(text);
    } catch (const Error&) {
        return {};
    }
    return formulaOf(expression, valueOf);
}

} // namespace graft
