#include "core/evaluation/estimates.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace graft {
namespace {

/// A normal variable lies within this many deviations of its mean 95% of the time.
constexpr double z95 = 1.959964;

/// Less their mean.
std::vector<double> centredRanks(const std::vector<double>& values) {
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    std::vector<double> ranks;
    ranks.reserve(values.size());
    for (const double value : values) {
        const auto equal = std::ranges::equal_range(sorted, value);
        ranks.push_back(static_cast<double>((equal.begin() - sorted.begin()) - (sorted.end() - equal.end())) / 2);
    }
    return ranks;
}

double dotProduct(const std::vector<double>& a, const std::vector<double>& b) {
    return std::ranges::fold_left(std::views::zip_transform(std::multiplies(), a, b), 0.0, std::plus());
}

} // namespace

void RatioSum::add(double part, double whole) {
    if (whole <= 0)
        return;
    ++m_count;
    m_parts += part;
    m_wholes += whole;
    m_partSquares += part * part;
    m_wholeSquares += whole * whole;
    m_products += part * whole;
}

double RatioSum::variance() const {
    const double ratio = m_parts / m_wholes;
    return std::max(0.0, m_partSquares - 2 * ratio * m_products + ratio * ratio * m_wholeSquares) /
           (m_wholes * m_wholes);
}

std::optional<Estimate> RatioSum::mean() const {
    if (m_count == 0)
        return std::nullopt;
    const auto count = static_cast<double>(m_count);
    const double ratio = m_parts / m_wholes;
    const double reach = m_count > 1 ? z95 * std::sqrt(variance() * count / (count - 1)) : INFINITY;
    return Estimate{ratio, ratio - reach, ratio + reach, m_count};
}

std::optional<Estimate> RatioSum::share() const {
    if (m_count == 0)
        return std::nullopt;
    const double ratio = m_parts / m_wholes;
    // The number of independent trials that would vary as much. For samples that are right or wrong it is their count.
    const double trials =
        variance() > 0 ? std::min(ratio * (1 - ratio) / variance(), m_wholes) : static_cast<double>(m_count);
    const double pull = z95 * z95 / trials;
    const double middle = (ratio + pull / 2) / (1 + pull);
    const double reach = std::sqrt(pull * ratio * (1 - ratio) + pull * pull / 4) / (1 + pull);
    return Estimate{ratio, std::clamp(middle - reach, 0.0, ratio), std::clamp(middle + reach, ratio, 1.0), m_count};
}

std::optional<Estimate> rankCorrelation(const std::vector<double>& a, const std::vector<double>& b) {
    const std::vector<double> ranksA = centredRanks(a);
    const std::vector<double> ranksB = centredRanks(b);
    const double spread = std::sqrt(dotProduct(ranksA, ranksA) * dotProduct(ranksB, ranksB));
    if (a.size() < 4 || spread == 0)
        return std::nullopt;
    const double rho = std::clamp(dotProduct(ranksA, ranksB) / spread, -1.0, 1.0);
    // Fisher's transformation, with the variance that Bonett and Wright give for ranks.
    const double reach = z95 * std::sqrt((1 + rho * rho / 2) / static_cast<double>(a.size() - 3));
    return Estimate{rho, std::tanh(std::atanh(rho) - reach), std::tanh(std::atanh(rho) + reach), a.size()};
}

} // namespace graft
