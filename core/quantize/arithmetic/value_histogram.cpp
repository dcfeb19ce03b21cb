#include "core/quantize/arithmetic/value_histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace graft {

void ValueHistogram::add(std::span<const float> numbers) {
    float lowest = m_lowest;
    float highest = m_highest;
    for (const float number : numbers) {
        if (!std::isfinite(number))
            continue;
        ++m_counts[std::bit_cast<std::uint32_t>(number) >> droppedBits];
        lowest = std::min(lowest, number);
        highest = std::max(highest, number);
    }
    m_lowest = lowest;
    m_highest = highest;
}

std::vector<ValueHistogram::Cut> ValueHistogram::cutsOf(bool isNegative) const {
    // Each halving of the range has 16 bins.
    constexpr std::size_t maxCuts = 96;
    const float extreme = isNegative ? -m_lowest : m_highest;
    const auto edgeOf = [](std::size_t bin) {
        return std::bit_cast<float>(static_cast<std::uint32_t>(bin << droppedBits));
    };
    std::vector<Cut> cuts{{extreme, 0}};
    double count = 0;
    double sum = 0;
    double squares = 0;
    std::size_t bin = std::bit_cast<std::uint32_t>(std::abs(extreme)) >> droppedBits;
    for (; bin > 0 && cuts.size() < maxCuts; --bin) {
        const double edge = edgeOf(bin);
        const double middle = (edge + std::min(edgeOf(bin + 1), extreme)) / 2;
        const auto inBin = static_cast<double>(m_counts[bin + (isNegative ? binsPerSign : 0)]);
        count += inBin;
        sum += inBin * middle;
        squares += inBin * middle * middle;
        cuts.push_back({edge, squares - 2 * edge * sum + edge * edge * count});
    }
    return cuts;
}

ActivationGrid ValueHistogram::bestGrid(bool isSymmetric) const {
    // The large numbers are those that decide an answer, and new samples have larger ones still. So an error of
    // clipping counts for more than one of rounding.
    constexpr double clippingWeight = 4;
    // Qualcomm's compiler refuses a narrower one.
    constexpr double narrowestRange = 1e-4;
    const double steps = isSymmetric ? 254 : 255;
    // Zero is on every grid, so it has no error.
    double rounded = -static_cast<double>(m_counts[0] + m_counts[binsPerSign]);
    for (const std::uint64_t count : m_counts)
        rounded += static_cast<double>(count);

    double leastError = INFINITY;
    ActivationGrid best;
    const std::vector<Cut> highCuts = cutsOf(false);
    for (const Cut& low : cutsOf(true)) {
        for (const Cut& high : highCuts) {
            const double range =
                isSymmetric ? 2 * std::max(low.magnitude, high.magnitude) : low.magnitude + high.magnitude;
            const double step = std::max(range, narrowestRange) / steps;
            const double error = rounded * step * step / 12 + clippingWeight * (low.error + high.error);
            if (error >= leastError)
                continue;
            leastError = error;
            best = {static_cast<float>(step), isSymmetric ? 0 : static_cast<int>(std::lround(low.magnitude / step))};
        }
    }
    return best;
}

} // namespace graft
