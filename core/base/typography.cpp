#include "core/base/typography.h"

#include <algorithm>
#include <array>

namespace graft {
namespace {

constexpr auto lookalikes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\u00a0", " "}, // No-break space
    {"\u2002", " "}, // En space
    {"\u2003", " "}, // Em space
    {"\u2007", " "}, // Figure space
    {"\u2009", " "}, // Thin space
    {"\u200a", " "}, // Hair space
    {"\u202f", " "}, // Narrow no-break space
    {"\u3000", " "}, // Ideographic space
    {"\u00ad", ""},  // Soft hyphen
    {"\u200b", ""},  // Zero-width space
    {"\u200e", ""},  // Left-to-right mark
    {"\u2060", ""},  // Word joiner
    {"\ufeff", ""},  // Byte-order mark, which joining two files leaves in the middle
    {"\u2010", "-"}, // Hyphen
    {"\u2011", "-"}, // No-break hyphen
    {"\u2013", "-"}, // En dash
    {"\u2212", "-"}, // Minus sign
});

struct QuotePair {
    std::string_view opening;
    std::string_view closing;
    char plain;
};

/// As English, German and Swedish set them.
constexpr auto quotePairs = std::to_array<QuotePair>({
    {"“", "”", '"'},
    {"„", "“", '"'},
    {"”", "”", '"'},
    {"‘", "’", '\''},
    {"‚", "‘", '\''},
});

bool isAscii(char byte) {
    return static_cast<unsigned char>(byte) < 0x80;
}

/// Of the string that `text` starts with, including both quotes. All of `text` if the string is not closed.
std::size_t quotedLength(std::string_view text) {
    for (std::size_t at = 1; at < text.size(); ++at) {
        if (text[at] == '\\')
            ++at;
        else if (text[at] == text.front())
            return at + 1;
    }
    return text.size();
}

} // namespace

std::optional<Lookalike> leadingLookalike(std::string_view text) {
    if (text.empty() || isAscii(text.front()))
        return std::nullopt;
    for (const auto& [character, plain] : lookalikes)
        if (text.starts_with(character))
            return Lookalike{character.size(), plain};
    return std::nullopt;
}

std::optional<CurlyQuotation> leadingCurlyQuotation(std::string_view text) {
    if (text.empty() || isAscii(text.front()))
        return std::nullopt;
    for (const auto& [opening, closing, plain] : quotePairs) {
        if (!text.starts_with(opening))
            continue;
        for (std::size_t at = opening.size(); at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at)
            if (text.substr(at).starts_with(closing))
                return CurlyQuotation{at + closing.size(), text.substr(opening.size(), at - opening.size()), plain};
    }
    return std::nullopt;
}

std::string withPlainPunctuation(std::string_view text) {
    std::string plain;
    plain.reserve(text.size());
    while (!text.empty()) {
        const char first = text.front();
        std::size_t length = 1;
        if (first == '"' || first == '\'') {
            length = quotedLength(text);
            plain += text.substr(0, length);
        } else if (first == '#') {
            length = std::min(text.find_first_of("\r\n"), text.size());
            plain += text.substr(0, length);
        } else if (first == '\r') {
            length = text.starts_with("\r\n") ? 2 : 1;
            plain += '\n';
        } else if (first == '\t') {
            plain += ' ';
        } else if (const std::optional<Lookalike> lookalike = leadingLookalike(text)) {
            length = lookalike->length;
            plain += lookalike->plain;
        } else if (const std::optional<CurlyQuotation> quotation = leadingCurlyQuotation(text)) {
            length = quotation->length;
            plain += quotation->quote;
            plain += quotation->inside;
            plain += quotation->quote;
        } else {
            plain += first;
        }
        text.remove_prefix(length);
    }
    return plain;
}

} // namespace graft
