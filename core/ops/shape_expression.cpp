#include "core/ops/shape_expression.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace graft {
namespace {

using Expression = ShapeExpression;
using enum Expression::Kind;

bool isWordPart(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

Expression operation(std::string_view name, auto&&... operands) {
    Expression result{Operation, std::string(name)};
    (result.operands.push_back(std::forward<decltype(operands)>(operands)), ...);
    return result;
}

class Parser {
public:
    explicit Parser(std::string_view text) : m_rest(text) {}

    Expression whole() {
        Expression result = conditional();
        if (!trimmed(m_rest).empty() && !sees("#"))
            fail("\"{}\" is unexpected.", trimmed(m_rest));
        return result;
    }

private:
    bool sees(std::string_view token) {
        m_rest = trimmed(m_rest);
        return m_rest.starts_with(token) &&
               (!isWordPart(token.back()) || m_rest.size() == token.size() || !isWordPart(m_rest[token.size()]));
    }

    bool skip(std::string_view token) {
        const bool found = sees(token);
        m_rest.remove_prefix(found ? token.size() : 0);
        return found;
    }

    void expect(std::string_view token) {
        if (!skip(token))
            fail("\"{}\" is missing {}.", token, m_rest.empty() ? "at the end" : formatted("before \"{}\"", m_rest));
    }

    Expression conditional() {
        constexpr int deepest = 32;
        if (++m_depth > deepest)
            fail("It is nested more than {} deep.", deepest);
        Expression value = binary(0);
        if (skip("if")) {
            Expression condition = binary(0);
            expect("else");
            value = operation("if", std::move(value), std::move(condition), conditional());
        }
        --m_depth;
        return value;
    }

    Expression binary(std::size_t level) {
        static const std::vector<std::vector<std::string_view>> levels{
            {"or"}, {"and"}, {"==", "!=", "<=", ">=", "<", ">"}, {"+", "-"}, {"*", "//", "%"}};
        constexpr std::size_t comparisons = 2;
        if (level == levels.size())
            return skip("-") ? operation("-", Expression{Number}, binary(level)) : indexed();
        if (level == comparisons && skip("not"))
            return operation("==", binary(level), Expression{Number});
        Expression left = binary(level + 1);
        for (int count = 0;; ++count) {
            const auto found =
                std::ranges::find_if(levels[level], [this](std::string_view token) { return sees(token); });
            if (found == levels[level].end())
                return left;
            if (level == comparisons && count > 0)
                fail("Comparisons cannot be chained. Join them with \"and\".");
            skip(*found);
            left = operation(*found, std::move(left), binary(level + 1));
        }
    }

    Expression indexed() {
        Expression value = primary();
        const auto bound = [this] { return sees(":") || sees("]") ? Expression() : conditional(); };
        while (skip("[")) {
            Expression first = sees(":") ? Expression() : conditional();
            if (skip(":")) {
                Expression end = bound();
                value = operation("[:]", std::move(value), std::move(first), std::move(end),
                                  skip(":") ? bound() : Expression());
            } else {
                value = operation("[]", std::move(value), std::move(first));
            }
            expect("]");
        }
        return value;
    }

    std::vector<Expression> items(std::string_view close) {
        std::vector<Expression> list;
        while (!skip(close)) {
            Expression& item = list.emplace_back(conditional());
            if (close == ")" && item.kind == Name && skip("="))
                item = {Keyword, item.text, 0, {conditional()}};
            if (!sees(close))
                expect(m_rest.empty() ? close : ",");
        }
        return list;
    }

    Expression primary() {
        if (skip("(")) {
            Expression inner = conditional();
            expect(")");
            return inner;
        }
        if (skip("["))
            return {.kind = List, .operands = items("]")};
        if (sees("'") || sees("\"")) {
            const std::size_t end = m_rest.find(m_rest.front(), 1);
            if (end == std::string_view::npos)
                fail("A string is not closed.");
            return {String, std::string(std::exchange(m_rest, m_rest.substr(end + 1)).substr(1, end - 1))};
        }
        const std::string word(m_rest.begin(), std::ranges::find_if_not(m_rest, isWordPart));
        if (word.empty())
            fail("A value is missing {}.", m_rest.empty() ? "at the end" : formatted("before \"{}\"", m_rest));
        m_rest.remove_prefix(word.size());
        if (const auto number = parseNumber<std::int64_t>(word))
            return {.kind = Number, .number = *number};
        return skip("(") ? Expression{Call, word, 0, items(")")} : Expression{Name, word};
    }

    std::string_view m_rest;
    int m_depth = 0;
};

} // namespace

ShapeExpression parseShapeExpression(std::string_view text) {
    // Also bounds the depth of a chain of operators.
    constexpr std::size_t longest = 1000;
    if (text.size() > longest)
        fail("It is longer than {} characters. Split it with \"let\".", longest);
    return Parser(text).whole();
}

} // namespace graft
