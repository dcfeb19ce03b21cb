#include "core/base/words.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/typography.h"

namespace graft {
namespace {

constexpr std::string_view enDash = "\u2013";
constexpr std::string_view emDash = "\u2014";

class Splitter {
public:
    explicit Splitter(std::string_view line) : m_rest(line) {}

    Words split() {
        Words words;
        for (skipBlanks(); !m_rest.empty() && m_rest.front() != '#'; skipBlanks())
            words.push_back(word());
        return words;
    }

private:
    bool isAtBlank() const {
        if (const std::optional<Lookalike> lookalike = leadingLookalike(m_rest))
            return lookalike->plain == " ";
        return !m_rest.empty() && std::string_view(" \t\r\n").contains(m_rest.front());
    }

    /// Also those of no width.
    void skipBlanks() {
        while (!m_rest.empty()) {
            const std::optional<Lookalike> lookalike = leadingLookalike(m_rest);
            const bool isInvisible = lookalike && lookalike->plain.empty();
            if (!isInvisible && !isAtBlank())
                return;
            m_rest.remove_prefix(lookalike ? lookalike->length : 1);
        }
    }

    /// A word processor makes one long dash of the two hyphens before an option.
    bool skipOptionDash() {
        for (const std::string_view dash : {enDash, emDash})
            if (m_rest.starts_with(dash) &&
                m_rest.substr(dash.size(), 1).find_first_of("abcdefghijklmnopqrstuvwxyz") == 0)
                return skip(dash);
        return false;
    }

    char next(std::string_view missing) {
        if (m_rest.empty())
            fail("The line ends where {} should be.", missing);
        const char c = m_rest.front();
        m_rest.remove_prefix(1);
        return c;
    }

    bool skip(std::string_view prefix) {
        const bool found = m_rest.starts_with(prefix);
        m_rest.remove_prefix(found ? prefix.size() : 0);
        return found;
    }

    std::string word() {
        std::string text = skipOptionDash() ? "--" : "";
        while (!m_rest.empty() && !isAtBlank()) {
            if (skip("$'")) {
                while (!skip("'"))
                    text += skip("\\") ? escape() : next("a closing '");
            } else if (skip("'")) {
                while (!skip("'"))
                    text += next("a closing '");
            } else if (skip("\"")) {
                while (!skip("\""))
                    text += doubleQuotedCharacter();
            } else if (const std::optional<CurlyQuotation> quotation = leadingCurlyQuotation(m_rest)) {
                text += quotation->inside;
                m_rest.remove_prefix(quotation->length);
            } else if (const std::optional<Lookalike> lookalike = leadingLookalike(m_rest)) {
                // Between letters an en dash is part of a name, and no minus sign.
                const bool isInName =
                    m_rest.starts_with(enDash) && !text.empty() && !std::string_view(",=[(").contains(text.back());
                text += isInName ? enDash : lookalike->plain;
                m_rest.remove_prefix(lookalike->length);
            } else {
                skip("\\");
                text += next("the character after a backslash");
            }
        }
        return text;
    }

    /// Between double quotes a backslash escapes only a quote, a backslash and a dollar sign.
    char doubleQuotedCharacter() {
        for (const char escaped : {'"', '\\', '$'})
            if (skip(std::string{'\\', escaped}))
                return escaped;
        return next("a closing \"");
    }

    char escape() {
        const char kind = next("a closing '");
        if (kind == 'n')
            return '\n';
        if (kind == 't')
            return '\t';
        if (kind == 'r')
            return '\r';
        if (kind != 'x')
            return kind;
        const std::string digits{next("two hex digits"), next("two hex digits")};
        unsigned char byte = 0;
        if (std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr != digits.data() + 2)
            fail("\\x{} is not a byte in hex.", digits);
        return static_cast<char>(byte);
    }

    std::string_view m_rest;
};

std::string quotedWord(const std::string& word) {
    const auto isPlain = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view("_-+=,./:@%").contains(c);
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain))
        return word;
    if (printable(word) == word && !word.contains('\''))
        return "'" + word + "'";
    std::string escaped;
    for (const char c : word)
        (escaped += c == '\\' || c == '\'' ? "\\" : "") += c;
    return "$'" + printable(escaped) + "'";
}

} // namespace

Words splitWords(std::string_view line) {
    return Splitter(line).split();
}

std::string joinWords(const Words& words) {
    return joined(words, " ", quotedWord);
}

} // namespace graft
