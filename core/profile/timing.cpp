#include "core/profile/timing.h"

#include "core/model/error.h"

#include <cmath>

namespace graft {

namespace {

double quantile(const std::vector<double>& sorted, double share) {
    if (sorted.empty())
        return 0;
    const double place = share * static_cast<double>(sorted.size() - 1);
    return std::lerp(sorted[static_cast<std::size_t>(place)], sorted[static_cast<std::size_t>(std::ceil(place))],
                     place - std::floor(place));
}

} // namespace

Timing Timing::of(std::vector<double> samples) {
    std::ranges::sort(samples);
    return {quantile(samples, 0.5), quantile(samples, 0.75) - quantile(samples, 0.25)};
}

void Timing::add(const Timing& other, double share) {
    median += other.median * share;
    spread += other.spread * share;
}

bool Timing::differsFrom(const Timing& before) const {
    // A kernel that came or went is no noise, however short or uneven its runs were.
    if ((median > 0) != (before.median > 0))
        return true;
    // The runs of one process agree better than two processes do, and the runtime's clock counts microseconds.
    constexpr double betweenProcesses = 0.05;
    constexpr double resolution = 0.002;
    return std::abs(median - before.median) >
           std::max({spread + before.spread, betweenProcesses * before.median, resolution});
}

Latency Latency::of(std::vector<double> samples) {
    std::ranges::sort(samples);
    return {Timing::of(samples), quantile(samples, 0.95), quantile(samples, 0), samples.size()};
}

std::string durationText(double milliseconds) {
    const auto [number, unit] = milliseconds >= 999.5    ? std::pair(milliseconds / 1000, "s")
                                : milliseconds >= 0.9995 ? std::pair(milliseconds, "ms")
                                                         : std::pair(milliseconds * 1000, "µs");
    return formatted("{:.{}f} {}", number,
                     number >= 99.95 || number == 0             ? 0
                     : number >= 9.995 || milliseconds < 0.9995 ? 1
                                                                : 2,
                     unit);
}

std::string changeText(const Timing& now, const Timing& before) {
    const double change = now.median - before.median;
    const std::string size =
        before.median > 0 ? formatted("{:.0f} %", 100 * std::abs(change) / before.median) : durationText(change);
    return (change < 0 ? "−" : "+") + size + (now.differsFrom(before) ? "" : ", within the noise");
}

} // namespace graft
