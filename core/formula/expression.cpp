#include "core/formula/expression.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

using ExpressionKind = Expression::Kind;

/// The marks start the hidden names of sizes that have no formula.
bool isWordPart(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == dataMark || c == opaqueMark;
}

Expression operation(std::string_view name, auto&&... operands) {
    Expression result{ExpressionKind::Operation, std::string(name)};
    (result.operands.push_back(std::forward<decltype(operands)>(operands)), ...);
    return result;
}

class ExpressionParser {
public:
    ExpressionParser(std::string_view text, Grammar grammar) : m_rest(text), m_grammar(grammar) {}

    Expression whole() {
        Expression result = conditional();
        const bool seesComment = m_grammar == Grammar::Script && sees("#");
        if (!trimmed(m_rest).empty() && !seesComment)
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
        constexpr int deepest = 100;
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
        using Levels = std::vector<std::vector<std::string_view>>;
        static const Levels sizeLevels{
            {"or"}, {"and"}, {"==", "!=", "<=", ">=", "<", ">"}, {"+", "-"}, {"*", "//", "%"}};
        static const Levels tensorLevels{
            sizeLevels[0], sizeLevels[1], sizeLevels[2], sizeLevels[3], {"*", "//", "%", "/", "@"}};
        const Levels& levels = m_grammar == Grammar::Tensors ? tensorLevels : sizeLevels;
        constexpr std::size_t comparisons = 2;
        if (level == levels.size() && m_grammar == Grammar::Tensors)
            return power();
        if (level == levels.size())
            return skip("-") ? operation("-", Expression{ExpressionKind::Number}, binary(level)) : indexed();
        if (level == comparisons && skip("not"))
            return operation("==", binary(level), Expression{ExpressionKind::Number});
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

    /// "**" binds more tightly than a minus sign on its left, and less than one on its right.
    Expression power() {
        if (skip("-"))
            return operation("negative", power());
        Expression base = primary();
        while (skip("[")) {
            base = operation("[,]", std::move(base), tensorIndex());
            while (skip(","))
                base.operands.push_back(tensorIndex());
            expect("]");
        }
        if (skip("**"))
            return operation("**", std::move(base), power());
        return base;
    }

    Expression tensorIndex() {
        const auto bound = [this] { return sees(":") || sees(",") || sees("]") ? Expression() : conditional(); };
        Expression start = sees(":") ? Expression() : conditional();
        if (!skip(":"))
            return start;
        Expression end = bound();
        return operation(":", std::move(start), std::move(end), skip(":") ? bound() : Expression());
    }

    /// None unless a number with a point or an exponent comes next.
    std::optional<Expression> real() {
        m_rest = trimmed(m_rest);
        double number = 0;
        const auto [end, error] = std::from_chars(m_rest.begin(), m_rest.end(), number);
        const std::string_view text(m_rest.begin(), end);
        const bool isWholeWord = end == m_rest.end() || !isWordPart(*end);
        if (error != std::errc() || !isWholeWord || text.find_first_of(".eE") == std::string_view::npos)
            return std::nullopt;
        m_rest.remove_prefix(text.size());
        return Expression{ExpressionKind::Real, std::string(text)};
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
            if (close == ")" && item.kind == ExpressionKind::Name && skip("="))
                item = {ExpressionKind::Keyword, item.text, 0, {conditional()}};
            if (!sees(close))
                expect(m_rest.empty() ? close : ",");
        }
        return list;
    }

    Expression primary() {
        if (m_grammar == Grammar::Tensors)
            if (std::optional<Expression> number = real())
                return std::move(*number);
        if (skip("(")) {
            Expression inner = conditional();
            if (m_grammar == Grammar::Tensors && skip(",")) {
                Expression tuple{.kind = ExpressionKind::List, .operands = items(")")};
                tuple.operands.insert(tuple.operands.begin(), std::move(inner));
                return tuple;
            }
            expect(")");
            return inner;
        }
        if (skip("["))
            return {.kind = ExpressionKind::List, .operands = items("]")};
        if (sees("'") || sees("\"")) {
            const std::size_t end = m_rest.find(m_rest.front(), 1);
            if (end == std::string_view::npos)
                fail("A string is not closed.");
            return {ExpressionKind::String,
                    std::string(std::exchange(m_rest, m_rest.substr(end + 1)).substr(1, end - 1))};
        }
        const std::string word(m_rest.begin(), std::ranges::find_if_not(m_rest, isWordPart));
        if (word.empty())
            fail("A value is missing {}.", m_rest.empty() ? "at the end" : formatted("before \"{}\"", m_rest));
        m_rest.remove_prefix(word.size());
        if (const auto number = parseNumber<std::int64_t>(word))
            return {.kind = ExpressionKind::Number, .number = *number};
        return skip("(") ? Expression{ExpressionKind::Call, word, 0, items(")")}
                         : Expression{ExpressionKind::Name, word};
    }

    std::string_view m_rest;
    Grammar m_grammar;
    int m_depth = 0;
};

} // namespace

Expression parseExpression(std::string_view text, Grammar grammar) {
    // Also bounds the depth of a chain of operators.
    constexpr std::size_t longest = 1000;
    if (text.size() > longest)
        fail("It is longer than {} characters. Split it {}.", longest,
             grammar == Grammar::Tensors ? "into several" : "with \"let\"");
    return ExpressionParser(text, grammar).whole();
}

} // namespace graft
