#include "core/tensor/statistics.h"

#include "core/base/format.h"
#include "core/tensor/numbers.h"

#include <Eigen/Core>

namespace graft {
namespace {

/// On the graph there is room for fewer digits than elsewhere.
constexpr int digitsOnTheGraph = 3;

template <class Visit>
void forEachIndex(const Tensor& tensor, const Progress& progress, Visit visit) {
    constexpr std::size_t betweenChecks = 1 << 16;
    const std::size_t count = tensor.count();
    for (std::size_t i = 0; i < count; ++i) {
        if (i % betweenChecks == 0)
            progress.check();
        visit(i);
    }
}

/// The exact mean of a known number of offsets, as a quotient and a remainder, which cannot overflow.
struct ExactMean {
    std::uint64_t count = 0;
    std::uint64_t quotient = 0;
    std::uint64_t remainder = 0;

    void add(std::uint64_t offset) {
        quotient += offset / count;
        remainder += offset % count;
        if (remainder >= count) {
            remainder -= count;
            ++quotient;
        }
    }

    double fraction() const { return static_cast<double>(remainder) / static_cast<double>(count); }

    double distanceTo(std::uint64_t offset) const {
        if (offset >= quotient)
            return static_cast<double>(offset - quotient) - fraction();
        return static_cast<double>(quotient - offset) + fraction();
    }

    std::string text(const IntegerRange& range) const {
        const auto tenths = static_cast<unsigned>(std::lround(10 * fraction()));
        return range.textAt(quotient + tenths / 10, tenths % 10);
    }
};

/// Takes tensors piece by piece.
class Accumulator {
public:
    void add(const Tensor& tensor, const Progress& progress) {
        // The items of a sequence all have one type.
        if (!elementType(tensor.type).isReal() || (!m_tensors.empty() && tensor.type != m_result.type))
            return;
        m_result.type = tensor.type;
        m_tensors.push_back(&tensor);
        forEachPiece(
            tensor, [&](std::size_t first, std::span<const double> piece) { addPiece(tensor, first, piece); },
            progress);
    }

    void add(const Datum& datum, const Progress& progress) {
        add(datum.tensor, progress);
        // A map's first item holds its keys, which are no data.
        const std::size_t firstData = datum.kind == Datum::Kind::Map ? 1 : 0;
        for (const Datum& item : datum.items | std::views::drop(firstData))
            add(item, progress);
    }

    Statistics finish(const Progress& progress) {
        if (m_finite == 0)
            return m_result;
        m_result.deviation = std::sqrt(m_squares / m_finite);
        if (elementType(m_result.type).kind == ElementType::Kind::Float) {
            m_result.min = briefFloat(m_result.lowest, m_result.type);
            m_result.max = briefFloat(m_result.highest, m_result.type);
            m_result.meanText = briefNumber(m_result.mean);
        } else {
            finishIntegers(progress);
        }
        return m_result;
    }

private:
    void finishIntegers(const Progress& progress) {
        // Below this, sums in doubles leave the mean right to the digits that are shown.
        constexpr double largestByDoubles = 1e9;
        IntegerRange range(*m_lowestIn, m_result.lowestAt);
        range.include(*m_highestIn, m_result.highestAt);
        if (m_result.magnitude() < largestByDoubles)
            m_result.meanText = briefNumber(withoutRoundingError(m_result.mean));
        else
            m_result.meanText = measureExactly(range, progress).text(range);
        m_result.min = m_lowestIn->textAt(m_result.lowestAt);
        m_result.max = m_highestIn->textAt(m_result.highestAt);
        m_result.integers = range;
    }

    /// The sum of integers is an integer.
    double withoutRoundingError(double mean) const { return std::round(mean * m_finite) / m_finite + 0.0; }

    /// Finds the extremes and the deviation anew, without the rounding of doubles.
    ExactMean measureExactly(IntegerRange& range, const Progress& progress) {
        forEachElement(progress, [&](const Tensor& tensor, std::size_t i) { range.include(tensor, i); });
        ExactMean mean{static_cast<std::uint64_t>(m_finite)};
        m_lowestIn = nullptr;
        m_highestIn = nullptr;
        forEachElement(progress, [&](const Tensor& tensor, std::size_t i) {
            const std::uint64_t offset = range.offsetOf(tensor, i);
            mean.add(offset);
            if (offset == 0 && !m_lowestIn) {
                m_lowestIn = &tensor;
                m_result.lowestAt = i;
            }
            if (offset == range.span() && !m_highestIn) {
                m_highestIn = &tensor;
                m_result.highestAt = i;
            }
        });
        double squares = 0;
        forEachElement(progress, [&](const Tensor& tensor, std::size_t i) {
            const double distance = mean.distanceTo(range.offsetOf(tensor, i));
            squares += distance * distance;
        });
        m_result.deviation = std::sqrt(squares / m_finite);
        return mean;
    }

    template <class Visit>
    void forEachElement(const Progress& progress, Visit visit) const {
        for (const Tensor* tensor : m_tensors)
            forEachIndex(*tensor, progress, [&](std::size_t i) { visit(*tensor, i); });
    }

    void addPiece(const Tensor& tensor, std::size_t first, std::span<const double> piece) {
        std::span<const double> finite = piece;
        if (!std::isfinite(arrayOf(piece).sum()))
            finite = withoutSpecials(first, piece);
        if (finite.empty())
            return;
        const auto numbers = arrayOf(finite);
        addExtreme(tensor, first, piece, numbers.minCoeff(), true);
        addExtreme(tensor, first, piece, numbers.maxCoeff(), false);
        m_result.zeros += static_cast<std::size_t>((numbers == 0).count());
        // Merged by Chan's rule, which loses no digits where the mean is large.
        const auto count = static_cast<double>(finite.size());
        const double mean = (numbers * (1 / count)).sum();
        const double shift = mean - m_result.mean;
        m_squares += (numbers - mean).square().sum() + shift * (m_finite * count / (m_finite + count)) * shift;
        m_result.mean += shift * (count / (m_finite + count));
        m_finite += count;
    }

    static Eigen::Map<const Eigen::ArrayXd> arrayOf(std::span<const double> numbers) {
        return {numbers.data(), std::ssize(numbers)};
    }

    std::span<const double> withoutSpecials(std::size_t first, std::span<const double> piece) {
        m_kept.clear();
        for (std::size_t i = 0; i < piece.size(); ++i) {
            if (std::isfinite(piece[i]))
                m_kept.push_back(piece[i]);
            else if (std::isnan(piece[i]) ? m_result.nans++ == 0 : m_result.infinities++ == 0)
                (std::isnan(piece[i]) ? m_result.nanAt : m_result.infinityAt) = first + i;
        }
        return m_kept;
    }

    void addExtreme(const Tensor& tensor, std::size_t first, std::span<const double> piece, double number, bool isLow) {
        double& extreme = isLow ? m_result.lowest : m_result.highest;
        std::size_t& at = isLow ? m_result.lowestAt : m_result.highestAt;
        const Tensor*& holder = isLow ? m_lowestIn : m_highestIn;
        const bool isBeyond = isLow ? number < extreme : number > extreme;
        if (m_finite > 0 && !isBeyond)
            return;
        at = first + (std::ranges::find(piece, number) - piece.begin());
        extreme = number;
        holder = &tensor;
    }

    Statistics m_result;
    double m_finite = 0;
    /// Of the distances from the mean.
    double m_squares = 0;
    const Tensor* m_lowestIn = nullptr;
    const Tensor* m_highestIn = nullptr;
    std::vector<double> m_kept;
    std::vector<const Tensor*> m_tensors;
};

Histogram histogramOfIntegers(const Tensor& tensor, const IntegerRange& range, std::size_t maxBins,
                              const Progress& progress) {
    // With two bins or more, the width of one cannot overflow.
    const std::uint64_t width = range.span() / std::max<std::size_t>(maxBins, 2) + 1;
    Histogram histogram{.counts = std::vector<double>(range.span() / width + 1), .integers = range};
    for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin)
        histogram.starts.push_back(bin * width);
    forEachIndex(tensor, progress, [&](std::size_t i) { ++histogram.counts[range.offsetOf(tensor, i) / width]; });
    return histogram;
}

} // namespace

Statistics statisticsOf(const Tensor& tensor, const Progress& progress) {
    Accumulator accumulator;
    accumulator.add(tensor, progress);
    return accumulator.finish(progress);
}

Statistics statisticsOf(const Datum& datum, const Progress& progress) {
    Accumulator accumulator;
    accumulator.add(datum, progress);
    return accumulator.finish(progress);
}

Histogram histogramOf(const Tensor& tensor, const Statistics& statistics, std::size_t maxBins,
                      const Progress& progress) {
    if (!statistics.hasRange())
        return {};
    if (statistics.integers)
        return histogramOfIntegers(tensor, *statistics.integers, maxBins, progress);
    const auto most = static_cast<double>(maxBins);
    const double width = statistics.highest / most - statistics.lowest / most;
    const double bins = width > 0 ? most : 1;
    Histogram histogram{statistics.lowest, width, std::vector<double>(static_cast<std::size_t>(bins))};
    const double scale = std::isnormal(width) ? 1 / width : 0;
    const auto count = [&](std::size_t, std::span<const double> piece) {
        for (const double number : piece)
            if (const double bin = number * scale - histogram.lowest * scale; std::isfinite(bin))
                ++histogram.counts[static_cast<std::size_t>(std::clamp(bin + 1e-9, 0.0, bins - 1))];
    };
    forEachPiece(tensor, count, progress);
    return histogram;
}

std::string Histogram::binText(std::size_t bin) const {
    if (!integers) {
        const auto edge = [this](std::size_t index) {
            return briefNumber(lowest + static_cast<double>(index) * binWidth);
        };
        return formatted("{} to {}", edge(bin), edge(bin + 1));
    }
    const std::uint64_t last = bin + 1 < starts.size() ? starts[bin + 1] - 1 : integers->span();
    if (last == starts[bin])
        return integers->textAt(last);
    return formatted("{} to {}", integers->textAt(starts[bin]), integers->textAt(last));
}

std::vector<std::size_t> largestElements(const Tensor& tensor, std::size_t count, const Progress& progress) {
    const auto comesFirst = [&tensor](std::size_t a, std::size_t b) {
        return isLess(tensor, b, a) || (a < b && !isLess(tensor, a, b));
    };
    std::vector<std::size_t> heap;
    double least = -INFINITY;
    const auto consider = [&](std::size_t first, std::span<const double> piece) {
        for (std::size_t i = 0; i < piece.size(); ++i) {
            const bool mayEnter = heap.size() < count
                                      ? !std::isnan(piece[i])
                                      : piece[i] > least || (piece[i] == least && std::abs(least) >= 0x1p53);
            if (!mayEnter)
                continue;
            heap.push_back(first + i);
            std::ranges::push_heap(heap, comesFirst);
            if (heap.size() > count) {
                std::ranges::pop_heap(heap, comesFirst);
                heap.pop_back();
            }
            least = tensor.numberAt(heap.front());
        }
    };
    if (count > 0 && elementType(tensor.type).isReal())
        forEachPiece(tensor, consider, progress);
    std::ranges::sort_heap(heap, comesFirst);
    return heap;
}

std::string rangeText(const Statistics& statistics) {
    if (const std::optional<IntegerRange>& range = statistics.integers)
        return formatted("{} … {}", range->textAt(0), range->textAt(range->span()));
    return formatted("{} … {}", briefFloat(statistics.lowest, statistics.type, digitsOnTheGraph),
                     briefFloat(statistics.highest, statistics.type, digitsOnTheGraph));
}

std::string magnitudeText(const Statistics& statistics) {
    const std::optional<IntegerRange>& range = statistics.integers;
    if (!range)
        return "±" + briefFloat(std::abs(statistics.magnitude()), statistics.type, digitsOnTheGraph);
    const auto withoutSign = [](const std::string& text) { return text.starts_with('-') ? text.substr(1) : text; };
    const auto byValue = [](const std::string& digits) { return std::pair(digits.size(), digits); };
    return "±" +
           std::ranges::max(withoutSign(range->textAt(0)), withoutSign(range->textAt(range->span())), {}, byValue);
}

std::string statisticsText(const Statistics& statistics) {
    std::string text;
    if (statistics.hasRange())
        text = formatted("min {}  mean {}  max {}", statistics.min, statistics.meanText, statistics.max);
    if (statistics.nans > 0)
        text += formatted("{}NaN {}", text.empty() ? "" : "  ", statistics.nans);
    if (statistics.infinities > 0)
        text += formatted("{}Inf {}", text.empty() ? "" : "  ", statistics.infinities);
    return text;
}

} // namespace graft
