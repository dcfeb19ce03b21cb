#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace graft {

// Word processors, chats and web pages replace spaces, quotes and dashes by characters that look like them. These
// functions give the plain ones back, for text that has a syntax. All text is UTF-8.

/// A character that stands in for plain text.
struct Lookalike {
    /// In bytes.
    std::size_t length = 0;
    /// Empty for a character that cannot be seen.
    std::string_view plain;
};

/// The space, invisible character, minus sign or dash that `text` starts with, if it is not the ASCII one.
std::optional<Lookalike> leadingLookalike(std::string_view text);

/// Text between curly quotes.
struct CurlyQuotation {
    /// In bytes, with both quotes.
    std::size_t length = 0;
    std::string_view inside;
    /// The ASCII quote that the curly ones stand for.
    char quote = '"';
};

/// The quotation that `text` starts with, if it starts with a curly quote that is closed on the same line.
std::optional<CurlyQuotation> leadingCurlyQuotation(std::string_view text);

/// With ASCII spaces, quotes and minus signs, spaces for tabs, and "\n" for each line end. What stands in quotes is
/// data and stays as it is, and so does a comment from "#" to the end of its line.
std::string withPlainPunctuation(std::string_view text);

} // namespace graft
