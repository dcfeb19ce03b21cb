#include "core/tensor/statistics.h"

#include "core/model/format.h"
#include "core/tensor/numbers.h"

#include <Eigen/Core>

namespace graft {
namespace {

/// Takes tensors piece by piece.
class Accumulator {
public:
    void add(const Tensor& tensor, const Progress& progress) {
        if (elementType(tensor.type).isReal())
            forEachPiece(
                tensor, [&](std::size_t first, std::span<const double> piece) { addPiece(tensor, first, piece); },
                progress);
    }

    void add(const Datum& datum, const Progress& progress) {
        add(datum.tensor, progress);
        for (const Datum& item : datum.items | std::views::drop(datum.kind == Datum::Kind::Map ? 1 : 0))
            add(item, progress);
    }

    Statistics finish() {
        m_result.deviation = m_finite > 0 ? std::sqrt(m_squares / m_finite) : 0;
        return m_result;
    }

private:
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
        const bool isFloat = elementType(tensor.type).kind == ElementType::Kind::Float;
        // Beyond 2^53 doubles cannot tell integers apart.
        const bool isBlurred = !isFloat && std::abs(number) >= 0x1p53;
        const bool isNew = m_finite == 0 || (isLow ? number < extreme : number > extreme);
        if (!isNew && (number != extreme || !isBlurred || holder != &tensor))
            return;
        if (isNew)
            at = first + (std::ranges::find(piece, number) - piece.begin());
        for (std::size_t i = first; isBlurred && i < first + piece.size(); ++i)
            at = (isLow ? isLess(tensor, i, at) : isLess(tensor, at, i)) ? i : at;
        extreme = number;
        holder = &tensor;
        (isLow ? m_result.min : m_result.max) = isFloat ? briefNumber(number) : tensor.textAt(at);
    }

    Statistics m_result;
    double m_finite = 0;
    /// Of the distances from the mean.
    double m_squares = 0;
    const Tensor* m_lowestIn = nullptr;
    const Tensor* m_highestIn = nullptr;
    std::vector<double> m_kept;
};

} // namespace

Statistics statisticsOf(const Tensor& tensor, const Progress& progress) {
    Accumulator accumulator;
    accumulator.add(tensor, progress);
    return accumulator.finish();
}

Statistics statisticsOf(const Datum& datum, const Progress& progress) {
    Accumulator accumulator;
    accumulator.add(datum, progress);
    return accumulator.finish();
}

Histogram histogramOf(const Tensor& tensor, const Statistics& statistics, std::size_t mostBins,
                      const Progress& progress) {
    if (!statistics.hasRange())
        return {};
    const auto most = static_cast<double>(mostBins);
    double width = statistics.highest / most - statistics.lowest / most;
    double bins = width > 0 ? most : 1;
    if (elementType(tensor.type).kind != ElementType::Kind::Float) {
        width = std::ceil(width + 1 / most);
        bins = std::ceil((statistics.highest - statistics.lowest + 1) / width);
    }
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

std::string briefNumber(double number) {
    return std::isnan(number) ? "nan" : formatted("{:.5g}", number);
}

std::string statisticsText(const Statistics& statistics) {
    std::string text;
    if (statistics.hasRange())
        text = formatted("min {}  mean {}  max {}", statistics.min, briefNumber(statistics.mean), statistics.max);
    if (statistics.nans > 0)
        text += formatted("{}NaN {}", text.empty() ? "" : "  ", statistics.nans);
    if (statistics.infinities > 0)
        text += formatted("{}Inf {}", text.empty() ? "" : "  ", statistics.infinities);
    return text;
}

} // namespace graft
