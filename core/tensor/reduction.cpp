#include "core/tensor/reduction.h"

#include "core/tensor/numbers.h"

namespace graft {
namespace {

std::size_t partsOf(std::size_t size, std::size_t part) {
    return (size + part - 1) / part;
}

void readOffsets(const Tensor& tensor, const IntegerRange& range, std::size_t first, std::span<double> into) {
    for (std::size_t i = 0; i < into.size(); ++i)
        into[i] = static_cast<double>(range.offsetOf(tensor, first + i));
}

} // namespace

Reduced reduced(const Tensor& tensor, const Planes& planes, const Planes& most, const Progress& progress,
                const std::optional<IntegerRange>& integers) {
    Reduced result{.blockRows = partsOf(planes.rows, most.rows), .blockColumns = partsOf(planes.columns, most.columns)};
    result.planes = {std::min(planes.count, most.count), partsOf(planes.rows, result.blockRows),
                     partsOf(planes.columns, result.blockColumns)};
    result.cells.resize(result.planes.count * result.planes.rows * result.planes.columns);
    std::vector<double> sums(result.cells.size());

    const std::size_t channels = planes.areLast ? planes.count : 1;
    const std::size_t lines = planes.rows * (planes.areLast ? 1 : result.planes.count);
    const std::size_t piece = std::max<std::size_t>(1, 8192 / channels);
    std::vector<double> numbers;
    for (std::size_t line = 0; line < lines; ++line) {
        for (std::size_t start = 0; start < planes.columns; start += piece) {
            progress.check();
            const std::size_t width = std::min(piece, planes.columns - start);
            numbers.resize(width * channels);
            const std::size_t first = (line * planes.columns + start) * channels;
            if (integers)
                readOffsets(tensor, *integers, first, numbers);
            else
                readNumbers(tensor, first, numbers);
            for (std::size_t channel = 0; channel < std::min(channels, result.planes.count); ++channel) {
                const std::size_t row =
                    (line / planes.rows + channel) * result.planes.rows + line % planes.rows / result.blockRows;
                std::size_t at = row * result.planes.columns + start / result.blockColumns;
                for (std::size_t x = 0, inBlock = start % result.blockColumns; x < width; ++x) {
                    const double number = numbers[x * channels + channel];
                    sums[at] += number;
                    if (Reduced::Cell& cell = result.cells[at]; std::isfinite(number)) {
                        cell.lowest = std::min(cell.lowest, static_cast<float>(number));
                        cell.highest = std::max(cell.highest, static_cast<float>(number));
                    }
                    if (++inBlock == result.blockColumns)
                        std::tie(inBlock, at) = std::pair(0, at + 1);
                }
            }
        }
    }
    for (std::size_t at = 0; at < sums.size(); ++at) {
        const std::size_t top = at / result.planes.columns % result.planes.rows * result.blockRows;
        const std::size_t left = at % result.planes.columns * result.blockColumns;
        const std::size_t size =
            std::min(result.blockRows, planes.rows - top) * std::min(result.blockColumns, planes.columns - left);
        result.cells[at].mean = static_cast<float>(sums[at] / static_cast<double>(size));
    }
    return result;
}

} // namespace graft
