#include "core/ops/shape_script.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/element_type.h"
#include "core/ops/shape_evaluator.h"

#include <onnx/defs/schema.h>

namespace graft {
namespace {

using enum Expression::Kind;

bool names(const std::vector<OpParameter>& parameters, const std::string& name) {
    return std::ranges::contains(parameters, name, &OpParameter::name);
}

void require(ShapeEvaluator& evaluator, ShapeContext& node, const Expression& condition, const std::string& text) {
    const bool isOperation = condition.kind == Operation;
    if (isOperation && condition.text == "and") {
        for (const Expression& part : condition.operands)
            require(evaluator, node, part, text);
    } else if (isOperation && condition.text == "==" && condition.operands[0].kind == Operation &&
               condition.operands[0].text == "%" && evaluator.evaluate(condition.operands[1]).size.is(0)) {
        const std::vector<Expression>& parts = condition.operands[0].operands;
        node.require({Condition::Kind::Multiple, evaluator.evaluate(parts[0]).size, evaluator.evaluate(parts[1]).size},
                     text);
    } else if (isOperation && (condition.text == "==" || condition.text == "<=" || condition.text == ">=")) {
        const bool turned = condition.text == ">=";
        const ShapeTerm left = evaluator.evaluate(condition.operands[turned ? 1 : 0]);
        const ShapeTerm right = evaluator.evaluate(condition.operands[turned ? 0 : 1]);
        const Condition::Kind kind = condition.text == "==" ? Condition::Kind::Equal : Condition::Kind::AtMost;
        if (left.items && right.items && left.items->size() == right.items->size())
            for (const auto& [a, b] : std::views::zip(*left.items, *right.items))
                node.require({kind, a.size, b.size}, text);
        else if (left.size.isKnown() && right.size.isKnown())
            node.require({kind, left.size, right.size}, text);
        else if (evaluator.evaluate(condition).size.is(0))
            fail("It needs {}.", text);
    } else if (evaluator.evaluate(condition).size.is(0)) {
        fail("It needs {}.", text);
    }
}

} // namespace

bool ShapeScript::isKeyword(std::string_view word) {
    return word == "let" || word == "shape" || word == "type" || word == "require" || word == "flops";
}

bool ShapeScript::defines(const std::string& name) const {
    return std::ranges::any_of(m_statements,
                               [&name](const Statement& s) { return s.keyword == "let" && s.subject == name; });
}

void ShapeScript::add(const std::string& keyword, std::string_view rest) {
    Statement statement{keyword, std::string(rest)};
    if (keyword != "require" && keyword != "flops") {
        const std::size_t equals = rest.find('=');
        statement.subject = trimmed(rest.substr(0, equals));
        if (equals == std::string_view::npos || !isIdentifier(statement.subject))
            fail("It should read \"{} NAME = EXPRESSION\".", keyword);
        if (keyword != "let" && !names(m_op.outputs, statement.subject))
            fail("There is no output \"{}\".", statement.subject);
        rest.remove_prefix(equals + 1);
    }
    try {
        statement.expression = parseExpression(rest, Grammar::Script);
        checkNames(statement.expression);
    } catch (const Error&) {
        // So that later lines which use the name are not blamed too.
        m_statements.push_back({keyword, statement.subject});
        throw;
    }
    m_statements.push_back(std::move(statement));
}

void ShapeScript::checkNames(const Expression& expression) const {
    const std::string& name = expression.text;
    if (expression.kind == Name && !defines(name) && !names(m_op.inputs, name) && !names(m_op.outputs, name) &&
        !m_op.attribute(name) && name != "data" && name != "unknown" && !findElementType(name))
        fail("\"{}\" is no input, attribute or name from a \"let\".", name);
    if (expression.kind == Call && !name.starts_with("onnx.")) {
        const std::optional<std::size_t> count = ShapeEvaluator::argumentCount(name);
        if (!count)
            fail("There is no function \"{}\".", name);
        if (expression.operands.empty() || (*count != 0 && *count != expression.operands.size()))
            fail("{} takes {}.", name, *count == 0 ? "one or more arguments" : counted(*count, "argument"));
        const Expression& first = expression.operands.front();
        if ((name == "values" || name == "dtype") && (first.kind != Name || !names(m_op.inputs, first.text)))
            fail("{} takes the name of an input.", name);
        if (name == "has" && (first.kind != Name || !(names(m_op.inputs, first.text) ||
                                                      names(m_op.outputs, first.text) || m_op.attribute(first.text))))
            fail("has takes the name of an input, output or attribute.");
    } else if (expression.kind == Call && !onnx::OpSchemaRegistry::Schema(name.substr(5))) {
        fail("ONNX has no op \"{}\".", name.substr(5));
    }
    for (const Expression& operand : expression.operands)
        checkNames(operand);
}

void ShapeScript::run(ShapeContext& node) const {
    ShapeEvaluator evaluator(m_op, node);
    for (const auto& [keyword, subject, expression] : m_statements) {
        if (keyword == "require") {
            require(evaluator, node, expression, subject);
            continue;
        }
        const ShapeTerm value = evaluator.evaluate(expression);
        if (keyword == "flops")
            node.setFlops(value.size);
        if (keyword == "let" || keyword == "shape")
            evaluator.define(subject, value);
        if (keyword != "shape" && keyword != "type")
            continue;
        if (keyword == "shape" && (value.size.isKnown() || value.text))
            fail("Its declaration gives \"{}\" a shape that is no list of sizes.", subject);
        if (const auto number = value.size.number();
            keyword == "type" &&
            (value.items || value.text || (number && elementType(static_cast<int>(*number)).number == 0)))
            fail("Its declaration gives \"{}\" a type that is no element type.", subject);
        const std::optional<Formulas> shape = value.sizes();
        for (std::size_t slot = 0; slot < node.outputCount(); ++slot) {
            if (!m_op.output(slot) || m_op.output(slot)->name != subject)
                continue;
            if (keyword == "type")
                node.setType(slot, static_cast<int>(value.size.number().value_or(0)));
            else if (shape)
                node.setShape(slot, *shape);
        }
    }
}

} // namespace graft
