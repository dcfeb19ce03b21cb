#include "core/io/text_lines.h"

#include "core/model/text.h"

#include <QTextStream>

#include <ranges>

namespace graft {

constexpr std::size_t mostMistakesTold = 50;

LineErrors::LineErrors(const std::string& source, const std::multimap<int, std::string>& mistakes)
    : Error(joined(mistakes | std::views::take(mostMistakesTold), "\n", [&source](const auto& mistake) {
          return printable(formatted("{}, line {}: {}", source, mistake.first, mistake.second));
      })) {}

std::vector<TextLine> textLines(const std::string& bytes) {
    QTextStream stream(QByteArray::fromStdString(bytes));
    std::vector<TextLine> lines;
    QString line;
    for (int number = 1; stream.readLineInto(&line); ++number)
        if (line = line.trimmed(); !line.isEmpty() && !line.startsWith('#'))
            lines.push_back({number, line.toStdString()});
    return lines;
}

} // namespace graft
