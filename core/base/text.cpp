#include "core/base/text.h"

#include <QByteArrayView>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>

namespace graft {
namespace {

std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::ranges::iota(row, 0);
    for (std::size_t i = 0; i < a.size(); ++i) {
        std::size_t diagonal = std::exchange(row[0], i + 1);
        for (std::size_t j = 0; j < b.size(); ++j) {
            const std::size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (a[i] == b[j] ? 0 : 1)});
            diagonal = std::exchange(row[j + 1], best);
        }
    }
    return row.back();
}

std::string scaled(std::uint64_t count, const std::array<std::string_view, 5>& units) {
    if (count < 1000)
        return formatted("{}{}", count, units[0]);
    auto amount = static_cast<double>(count);
    std::size_t unit = 0;
    for (; amount >= 999.95 && unit + 1 < units.size(); ++unit)
        amount /= 1000;
    return formatted("{:.1f}{}", amount, units[unit]);
}

} // namespace

std::string_view trimmed(std::string_view text) {
    const QByteArrayView view = QByteArrayView(text).trimmed();
    return {view.data(), static_cast<std::size_t>(view.size())};
}

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    return lower;
}

std::vector<std::string_view> splitList(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (const auto piece : std::views::split(trimmed(text), separator))
        pieces.push_back(trimmed(std::string_view(piece)));
    return pieces;
}

std::string printable(std::string_view bytes) {
    const bool isUtf8 = QByteArrayView(bytes).isValidUtf8();
    std::string text;
    text.reserve(bytes.size());
    for (const char c : bytes) {
        const auto byte = static_cast<unsigned char>(c);
        if (byte < 0x20 || byte == 0x7f || (byte >= 0x80 && !isUtf8))
            text += formatted("\\x{:02x}", byte);
        else
            text += c;
    }
    return text;
}

std::string counted(std::uint64_t count, std::string_view noun) {
    std::string digits = std::to_string(count);
    for (auto at = std::ssize(digits) - 3; at > 0; at -= 3)
        digits.insert(static_cast<std::size_t>(at), ",");
    return formatted("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string roundedCount(std::uint64_t count) {
    return scaled(count, {"", " k", " M", " G", " T"});
}

std::string byteSize(std::uint64_t bytes) {
    return scaled(bytes, {" B", " kB", " MB", " GB", " TB"});
}

void Suggestions::consider(std::string_view name) {
    constexpr std::size_t kept = 3;
    constexpr std::size_t longestCompared = 256;
    if (name.empty() || name.size() > longestCompared || m_wanted.size() > longestCompared)
        return;
    const std::string lower = lowerCase(name);
    const std::size_t tolerated = 1 + m_wanted.size() / 4;
    const std::size_t lengthGap = std::max(lower.size(), m_wanted.size()) - std::min(lower.size(), m_wanted.size());
    const bool contains = m_wanted.size() > 2 && lower.contains(m_wanted);
    if (!contains && lengthGap > tolerated)
        return;
    const std::size_t distance = contains ? lengthGap : editDistance(m_wanted, lower);
    const std::pair entry(distance, std::string(name));
    if ((!contains && distance > tolerated) || std::ranges::contains(m_best, entry))
        return;
    m_best.insert(std::ranges::upper_bound(m_best, entry), entry);
    if (m_best.size() > kept)
        m_best.pop_back();
}

std::string Suggestions::sentence() const {
    if (m_best.empty())
        return {};
    return " Did you mean " + joined(m_best, " or ", [](const auto& entry) { return '"' + entry.second + '"'; }) + "?";
}

} // namespace graft
