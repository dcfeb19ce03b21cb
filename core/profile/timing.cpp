#include "core/profile/timing.h"

#include "core/base/error.h"

#include <cmath>

namespace graft {

namespace {

/// With fewer rounds, their differences say too little.
constexpr std::size_t minRoundsForNoise = 3;
/// No change below this share counts, however steady the rounds were: the next ones will differ all the same.
constexpr double smallestChange = 0.09;
/// Times are called the same only if a change of this share would have been found.
constexpr double largeChange = 0.15;
/// The runtime's clock counts microseconds.
constexpr double resolutionMs = 0.002;
constexpr double roundingMs = 1e-9;
/// However short a time is, a change of this share counts.
constexpr double largestNegligibleShare = 1.5;

double quantile(const std::vector<double>& sorted, double share) {
    if (sorted.empty())
        return 0;
    const double place = share * static_cast<double>(sorted.size() - 1);
    return std::lerp(sorted[static_cast<std::size_t>(place)], sorted[static_cast<std::size_t>(std::ceil(place))],
                     place - std::floor(place));
}

std::vector<double> sortedRuns(const Rounds& rounds) {
    std::vector<double> runs(std::from_range, rounds | std::views::join);
    std::ranges::sort(runs);
    return runs;
}

double uncertaintyOf(const Timing& time) {
    return time.noise.value_or(time.spread);
}

} // namespace

double quantileOf(std::vector<double> numbers, double share) {
    std::ranges::sort(numbers);
    return quantile(numbers, share);
}

double medianOf(std::vector<double> numbers) {
    return quantileOf(std::move(numbers), 0.5);
}

void Drift::include(double factor) {
    least = std::min(least, factor);
    most = std::max(most, factor);
}

Timing Timing::of(const Rounds& rounds) {
    const std::vector<double> runs = sortedRuns(rounds);
    Timing time{quantile(runs, 0.5), quantile(runs, 0.75) - quantile(runs, 0.25)};
    if (rounds.size() < minRoundsForNoise)
        return time;
    // From the median absolute deviation, which a few stray rounds do not move. For independent rounds of normal
    // errors, this factor would give nearly four standard errors of the median.
    constexpr double deviations = 7;
    std::vector<double> distances;
    for (const std::vector<double>& round : rounds)
        distances.push_back(std::abs(medianOf(round) - time.median));
    time.noise = deviations * medianOf(std::move(distances)) / std::sqrt(static_cast<double>(rounds.size()));
    return time;
}

void Timing::add(const Timing& other, double share) {
    if (noise || other.noise)
        noise = uncertaintyOf(*this) + uncertaintyOf(other) * share;
    median += other.median * share;
    spread += other.spread * share;
}

TimeVerdict Timing::verdictAgainst(const Timing& before, const Drift& drift) const {
    // A kernel that came or went is no noise, however short or uneven its runs were.
    if ((median > 0) != (before.median > 0))
        return median > 0 ? TimeVerdict::Slower : TimeVerdict::Faster;
    const double expected = before.median * drift.likely;
    if (expected <= 0)
        return TimeVerdict::Same;
    const double negligibleShare = std::min(drift.negligibleMs / expected, largestNegligibleShare);
    const double factor = 1 + std::max({smallestChange, drift.leeway, negligibleShare});
    const double margin =
        std::max(std::hypot(uncertaintyOf(*this), uncertaintyOf(before) * drift.likely), resolutionMs);
    const double highest = before.median * drift.most;
    const double lowest = before.median * drift.least;
    const double highestUnchanged = std::max(highest * factor, highest + margin);
    const double lowestUnchanged = std::min(lowest / factor, lowest - margin);
    if (median > highestUnchanged)
        return TimeVerdict::Slower;
    if (median < lowestUnchanged)
        return TimeVerdict::Faster;
    const double large = std::max({largeChange * expected, resolutionMs, drift.negligibleMs});
    const bool isSharp = std::max(highestUnchanged - expected, expected - lowestUnchanged) <= large + roundingMs;
    return isSharp ? TimeVerdict::Same : TimeVerdict::Unclear;
}

bool Timing::differsFrom(const Timing& before, const Drift& drift) const {
    const TimeVerdict verdict = verdictAgainst(before, drift);
    return verdict == TimeVerdict::Slower || verdict == TimeVerdict::Faster;
}

Latency Latency::of(const Rounds& rounds) {
    const std::vector<double> runs = sortedRuns(rounds);
    return {Timing::of(rounds), quantile(runs, 0.95), quantile(runs, 0), runs.size()};
}

namespace {

/// With three digits. The limits are where rounding adds a digit.
std::string withThreeDigits(double number, std::string_view unit, int maxDecimals) {
    int decimals = 2;
    if (number >= 99.95 || number == 0)
        decimals = 0;
    else if (number >= 9.995)
        decimals = 1;
    return formatted("{:.{}f} {}", number, std::min(decimals, maxDecimals), unit);
}

} // namespace

std::string durationText(double milliseconds) {
    if (milliseconds >= 999.5)
        return withThreeDigits(milliseconds / 1000, "s", 2);
    if (milliseconds >= 0.9995)
        return withThreeDigits(milliseconds, "ms", 2);
    return withThreeDigits(milliseconds * 1000, "µs", 1);
}

std::string changeText(const Timing& now, const Timing& before, const Drift& drift) {
    const double expected = before.median * drift.likely;
    const double change = now.median - expected;
    const std::string size =
        expected > 0 ? formatted("{:.0f} %", 100 * std::abs(change) / expected) : durationText(change);
    std::string text = (change < 0 ? "−" : "+") + size;
    const TimeVerdict verdict = now.verdictAgainst(before, drift);
    if (verdict == TimeVerdict::Same)
        text += ", within the noise";
    if (verdict == TimeVerdict::Unclear)
        text += ", cannot tell";
    return text;
}

} // namespace graft
