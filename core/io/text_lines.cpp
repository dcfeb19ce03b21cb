#include "core/io/text_lines.h"

#include "core/base/text.h"
#include "core/base/typography.h"

#include <QStringDecoder>

#include <ranges>

namespace graft {

constexpr std::size_t maxMistakesTold = 50;

LineErrors::LineErrors(const std::string& source, const std::multimap<int, std::string>& mistakes)
    : Error(joined(mistakes | std::views::take(maxMistakesTold), "\n", [&source](const auto& mistake) {
          return printable(formatted("{}, line {}: {}", source, mistake.first, mistake.second));
      })) {}

std::string decodedText(std::string bytes, const std::string& source) {
    if (const auto encoding = QStringConverter::encodingForData(bytes))
        return QString(QStringDecoder(*encoding)(bytes)).toStdString();
    // In UTF-16 one of the first two bytes is 0, since every text of ours starts with an ASCII character.
    if (std::string_view(bytes).substr(0, 2).contains('\0'))
        fail("{} is no text, or is UTF-16 with no byte-order mark. Save it as UTF-8.", source);
    return bytes;
}

std::vector<TextLine> splitLines(std::string_view text) {
    std::vector<TextLine> lines;
    for (int number = 1; !text.empty(); ++number) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        lines.push_back({number, std::string(text.substr(0, end))});
        text.remove_prefix(end);
        text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
    }
    return lines;
}

std::vector<TextLine> textLines(const std::string& bytes, const std::string& source) {
    std::vector<TextLine> lines;
    for (const TextLine& line : splitLines(decodedText(bytes, source))) {
        const std::string plain(trimmed(withPlainPunctuation(line.text)));
        if (!plain.empty() && !plain.starts_with('#'))
            lines.push_back({line.number, QString::fromStdString(line.text).trimmed().toStdString()});
    }
    return lines;
}

} // namespace graft
