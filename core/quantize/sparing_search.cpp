#include "core/quantize/sparing_search.h"

#include <algorithm>
#include <cmath>

namespace graft {

SparingSearch::SparingSearch(const std::vector<double>& harms, std::size_t most, double exponent, double firstExcess)
    : m_harmLeft{1}, m_most(most), m_exponent(exponent), m_lastExcess(firstExcess) {
    for (const double harm : harms)
        m_harmLeft.push_back(std::max(m_harmLeft.back() - harm, 0.0));
}

std::optional<std::size_t> SparingSearch::next() const {
    // Counts that differ by less than this share are not told apart by the samples.
    constexpr std::size_t resolution = 8;
    constexpr std::size_t guessedTrials = 3;
    const std::size_t end = m_holding.value_or(m_most + 1);
    if (end - m_failing <= 1 || (m_holding && end - m_failing <= end / resolution))
        return std::nullopt;
    if (m_trials >= guessedTrials)
        return m_holding ? (m_failing + end) / 2 : std::min(m_most, 2 * m_failing + 1);
    const double allowed = m_harmLeft[m_lastCount] / std::pow(m_lastExcess, m_exponent);
    const auto enough = std::ranges::find_if(m_harmLeft, [allowed](double left) { return left <= allowed; });
    // A step too small to end the search is not worth a trial.
    const std::size_t step = std::max<std::size_t>(m_lastCount / resolution, 1);
    const std::size_t lowest = std::min(m_failing + step, end - 1);
    const std::size_t highest = m_holding ? std::max(end - step, lowest) : m_most;
    return std::clamp<std::size_t>(enough - m_harmLeft.begin(), lowest, highest);
}

void SparingSearch::record(std::size_t count, double excess) {
    if (excess <= 1)
        m_holding = count;
    else
        m_failing = count;
    m_lastCount = count;
    m_lastExcess = excess;
    ++m_trials;
}

} // namespace graft
