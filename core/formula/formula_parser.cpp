#include "core/base/text.h"
#include "core/formula/formula.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

class Parser {
public:
    Parser(std::string_view text, const std::function<Formula(const std::string&)>& valueOf)
        : m_rest(text), m_valueOf(valueOf) {}

    Formula whole() {
        const Formula result = sum();
        return trimmed(m_rest).empty() ? result : Formula();
    }

private:
    bool skip(std::string_view token) {
        m_rest = trimmed(m_rest);
        const bool found = m_rest.starts_with(token);
        m_rest.remove_prefix(found ? token.size() : 0);
        return found;
    }

    Formula sum() {
        Formula result = product();
        while (result.isKnown()) {
            if (skip("+"))
                result = result + product();
            else if (skip("-"))
                result = result - product();
            else
                break;
        }
        return result;
    }

    Formula product() {
        Formula result = operand();
        while (result.isKnown()) {
            if (skip("*"))
                result = result * operand();
            else if (skip("//"))
                result = floorDiv(result, operand());
            else if (skip("%"))
                result = modulo(result, operand());
            else
                break;
        }
        return result;
    }

    Formula operand() {
        if (skip("-"))
            return operand() * -1;
        if (skip("(")) {
            const Formula inner = sum();
            return skip(")") ? inner : Formula();
        }
        const auto* const end = std::ranges::find_if(m_rest, [](char c) {
            return std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '_' && c != '.' && c != dataMark &&
                   c != opaqueMark;
        });
        const std::string word(m_rest.begin(), end);
        m_rest.remove_prefix(word.size());
        if (const auto number = parseNumber<std::int64_t>(word))
            return *number;
        // SymPy, which the dynamo exporter uses, writes Min and Max.
        if (const std::string name = lowerCase(word); (name == "min" || name == "max") && skip("(")) {
            Formula result = sum();
            while (skip(","))
                result = name == "min" ? minOf(result, sum()) : maxOf(result, sum());
            return skip(")") ? result : Formula();
        }
        return isSizeName(word) || isOpaque(word) ? m_valueOf(word) : Formula();
    }

    std::string_view m_rest;
    const std::function<Formula(const std::string&)>& m_valueOf;
};

} // namespace

Formula Formula::parse(std::string_view text, const std::function<Formula(const std::string&)>& valueOf) {
    // Also bounds the parser's recursion.
    constexpr std::size_t longest = 1000;
    return text.size() > longest ? Formula() : Parser(text, valueOf).whole();
}

} // namespace graft
