#include "core/edit/words.h"

#include "core/model/error.h"
#include "core/model/text.h"

namespace graft {
namespace {

bool isBlank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

class Splitter {
public:
    explicit Splitter(std::string_view line) : m_rest(line) {}

    Words split() {
        Words words;
        while (!(m_rest = m_rest.substr(std::min(m_rest.find_first_not_of(" \t\r\n"), m_rest.size()))).empty() &&
               m_rest.front() != '#')
            words.push_back(word());
        return words;
    }

private:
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
        std::string text;
        while (!m_rest.empty() && !isBlank(m_rest.front())) {
            if (skip("$'")) {
                while (!skip("'"))
                    text += skip("\\") ? escape() : next("a closing '");
            } else if (skip("'")) {
                while (!skip("'"))
                    text += next("a closing '");
            } else if (skip("\"")) {
                while (!skip("\""))
                    text += skip("\\\"") ? '"' : skip("\\\\") ? '\\' : skip("\\$") ? '$' : next("a closing \"");
            } else {
                skip("\\");
                text += next("the character after a backslash");
            }
        }
        return text;
    }

    char escape() {
        const char kind = next("a closing '");
        if (kind != 'x')
            return kind == 'n' ? '\n' : kind == 't' ? '\t' : kind == 'r' ? '\r' : kind;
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
