#pragma once

#include "core/base/format.h"

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

std::string_view trimmed(std::string_view text);
std::string lowerCase(std::string_view text);
/// The trimmed pieces between separators; none for blank text.
std::vector<std::string_view> splitList(std::string_view text, char separator = ',');

/// The whole text as a number, whatever the locale.
template <class Number>
std::optional<Number> parseNumber(std::string_view text) {
    text = trimmed(text);
    if (text.starts_with('+'))
        text.remove_prefix(1);
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

template <class Items, class ToText>
std::string joined(const Items& items, std::string_view separator, ToText toText) {
    std::string text;
    std::string_view before;
    for (const auto& item : items) {
        (text += before) += toText(item);
        before = separator;
    }
    return text;
}

template <class Items>
std::string joined(const Items& items, std::string_view separator) {
    return joined(items, separator, [](const auto& item) { return std::string(item); });
}

/// Names and strings in a model are bytes. This is for showing them on one line: control characters and bytes that
/// are not UTF-8 become `\xNN`.
std::string printable(std::string_view bytes);
/// "1 node", "7,629 nodes".
std::string counted(std::uint64_t count, std::string_view noun);
/// "11.7 M".
std::string roundedCount(std::uint64_t count);
/// "46.8 MB".
std::string byteSize(std::uint64_t bytes);

/// Keeps the names nearest to a misspelt one.
class Suggestions {
public:
    explicit Suggestions(std::string_view wanted) : m_wanted(lowerCase(wanted)) {}
    void consider(std::string_view name);
    /// ` Did you mean "a" or "b"?`, or nothing.
    std::string sentence() const;

private:
    std::string m_wanted;
    std::vector<std::pair<std::size_t, std::string>> m_best;
};

} // namespace graft
