#include "core/io/csv_tensor.h"

#include "core/base/text.h"
#include "core/base/typography.h"
#include "core/io/text_lines.h"

#include <algorithm>
#include <ranges>

namespace graft {
namespace {

/// A comma comes last, since the others are used where it is the decimal mark.
char separatorOf(std::string_view line) {
    for (const char separator : {';', '\t', ','})
        if (line.contains(separator))
            return separator;
    return ' ';
}

/// The cell as parseNumber takes it.
std::string numberText(std::string_view cell, char separator) {
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
        cell = cell.substr(1, cell.size() - 2);
    std::string text = lowerCase(trimmed(withPlainPunctuation(cell)));
    if (separator == ';')
        std::ranges::replace(text, ',', '.');
    if (text == "true" || text == "false")
        return text == "true" ? "1" : "0";
    return text;
}

/// Without the empty cells that a spreadsheet adds at the end.
std::vector<std::string> cellsOf(std::string_view line, char separator) {
    std::vector<std::string> cells;
    for (const auto cell : std::views::split(line, separator))
        cells.push_back(numberText(trimmed(std::string_view(cell)), separator));
    if (separator == ' ')
        std::erase(cells, "");
    while (!cells.empty() && cells.back().empty())
        cells.pop_back();
    return cells;
}

} // namespace

Tensor parseCsvTensor(const std::string& bytes, const std::string& source) {
    TensorBuilder reals(dtype::float64);
    TensorBuilder integers(dtype::int64);
    bool areAllIntegers = true;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::vector<TextLine> lines = splitLines(decodedText(bytes, source));
    // NumPy writes a comment with a space after the mark. A spreadsheet's "#DIV/0!" has none, and must be refused.
    std::erase_if(lines,
                  [](const TextLine& line) { return trimmed(line.text).empty() || line.text.starts_with("# "); });
    for (const TextLine& line : lines) {
        const std::vector<std::string> cells = cellsOf(line.text, separatorOf(lines.front().text));
        if (cells.empty())
            continue;
        for (const std::string& cell : cells) {
            const std::optional<double> real = parseNumber<double>(cell);
            if (!real)
                fail("{}, line {}: \"{}\" is not a number. The table must hold only numbers such as -1234.5, with no "
                     "header and no empty cells.",
                     source, line.number, cell);
            reals.addNumber(*real);
            const std::optional<std::int64_t> integer = parseNumber<std::int64_t>(cell);
            areAllIntegers = areAllIntegers && integer;
            integers.addBits(static_cast<std::uint64_t>(integer.value_or(0)));
        }
        if (rows > 0 && std::ssize(cells) != columns)
            fail("{}, line {}: It has {}, and the lines before it have {}.", source, line.number,
                 counted(cells.size(), "number"), columns);
        columns = std::ssize(cells);
        ++rows;
    }
    if (rows == 0)
        fail("{} holds no numbers.", source);
    const Dims dims = rows == 1 || columns == 1 ? Dims{rows * columns} : Dims{rows, columns};
    return areAllIntegers ? integers.finish(dims) : reals.finish(dims);
}

} // namespace graft
