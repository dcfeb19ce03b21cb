#include "core/quantize/arithmetic/smoothing.h"

#include "core/quantize/arithmetic/weight_rounding.h"

#include <Eigen/Core>

#include <ranges>

namespace graft {

void ChannelRanges::add(std::span<const float> numbers, std::size_t channels, std::size_t inner) {
    lowest.resize(channels);
    highest.resize(channels);
    squares.resize(channels);
    if (numbers.empty())
        return;
    count += static_cast<double>(numbers.size()) / static_cast<double>(channels);
    for (std::size_t start = 0; start < numbers.size(); start += inner) {
        const std::size_t channel = start / inner % channels;
        float low = lowest[channel];
        float high = highest[channel];
        double sum = 0;
        for (const float number : numbers.subspan(start, inner)) {
            if (!std::isfinite(number))
                continue;
            low = std::min(low, number);
            high = std::max(high, number);
            sum += static_cast<double>(number) * number;
        }
        lowest[channel] = low;
        highest[channel] = high;
        squares[channel] += sum;
    }
}

SmoothingSearch::SmoothingSearch(const ChannelRanges& ranges) : m_ranges(ranges) {
    std::vector<float> magnitudes;
    for (const auto& [low, high] : std::views::zip(ranges.lowest, ranges.highest))
        magnitudes.push_back(std::max(-low, high));
    std::vector<float> live = magnitudes;
    std::erase(live, 0.0F);
    std::ranges::sort(live);
    const float typical = live.empty() ? 1 : live[live.size() / 2];
    for (const float strength : {0.0F, 0.25F, 0.5F, 0.65F, 0.8F, 1.0F}) {
        Candidate& candidate = m_candidates.emplace_back();
        // A channel that was quiet on these samples may be loud on others, so none is made louder than is typical.
        for (const float magnitude : magnitudes)
            candidate.factors.push_back(std::pow(std::max(magnitude / typical, 1.0F), strength));
    }
}

void SmoothingSearch::addWeight(std::span<const float> weights, std::size_t rows, std::size_t groups,
                                std::size_t taps) {
    // Making up for the errors of a weight leaves about this share of their power.
    constexpr double compensated = 0.5;
    const auto columns = static_cast<Eigen::Index>(weights.size() / rows);
    const auto rowsPerGroup = static_cast<Eigen::Index>(rows / groups);
    for (Candidate& candidate : m_candidates) {
        float low = 0;
        float high = 0;
        for (const auto& [factor, lowest, highest] :
             std::views::zip(candidate.factors, m_ranges.lowest, m_ranges.highest)) {
            low = std::min(low, lowest / factor);
            high = std::max(high, highest / factor);
        }
        const double activationStep = (high - low) / 255.0;
        for (std::size_t group = 0; group < groups; ++group) {
            Eigen::ArrayXf factors(columns);
            double inputPower = 0;
            for (Eigen::Index column = 0; column < columns; ++column) {
                const std::size_t channel = (group * columns + column) / taps;
                factors[column] = candidate.factors[channel];
                inputPower += m_ranges.squares[channel] / m_ranges.count / (factors[column] * factors[column]);
            }
            for (Eigen::Index row = 0; row < rowsPerGroup; ++row) {
                const float* start = &weights[(group * rowsPerGroup + row) * columns];
                const auto smoothed = Eigen::Map<const Eigen::ArrayXf>(start, columns) * factors;
                const double weightStep = smoothed.abs().maxCoeff() / largestSafeWeightCode;
                candidate.noise += activationStep * activationStep * smoothed.square().sum();
                candidate.noise += compensated * weightStep * weightStep * inputPower;
            }
        }
    }
}

SmoothingSearch::Choice SmoothingSearch::best() const {
    const Candidate& least = *std::ranges::min_element(m_candidates, {}, &Candidate::noise);
    return {least.factors, least.noise > 0 ? m_candidates.front().noise / least.noise : 1};
}

} // namespace graft
