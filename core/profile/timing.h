#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace graft {

/// Times in milliseconds, apart by the process that measured them. The runs of one process agree far better than those
/// of two, so only several processes show how far a figure can be trusted.
using Rounds = std::vector<std::vector<double>>;

/// What the machine alone may have done to a time, from one profile to another.
struct Drift {
    /// The factor by which it most likely scaled the time, and the least and the most by which it may have.
    double likely = 1;
    double least = 1;
    double most = 1;
    /// A share by which this time may vary besides, even if the rounds of each profile agreed.
    double leeway = 0;
    /// A change that is too small to matter to the model, in milliseconds.
    double negligibleMs = 0;

    void include(double factor);
};

enum class TimeVerdict : std::uint8_t {
    /// Any change is small.
    Same,
    Slower,
    Faster,
    /// The noise or the machine could hide a large change, or explain the one that is seen.
    Unclear,
};

/// Of several runs, in milliseconds.
struct Timing {
    double median = 0;
    /// The range of the middle half.
    double spread = 0;
    /// How far the median may be off, going by how the rounds differ. None if there were too few of them.
    std::optional<double> noise;

    static Timing of(const Rounds& rounds);
    void add(const Timing& other, double share = 1);
    TimeVerdict verdictAgainst(const Timing& before, const Drift& drift = {}) const;
    /// Whether it is slower or faster.
    bool differsFrom(const Timing& before, const Drift& drift = {}) const;
};

struct Latency : Timing {
    double p95 = 0;
    double least = 0;
    std::size_t runs = 0;

    static Latency of(const Rounds& rounds);
};

/// Both are 0 for no numbers. `share` is from 0 to 1.
double medianOf(std::vector<double> numbers);
double quantileOf(std::vector<double> numbers, double share);

/// "12.3 ms", "45 µs", "1.20 s".
std::string durationText(double milliseconds);
/// "−12 %", "+1 %, within the noise", or "+40 %, cannot tell". The likely drift is taken out of the figure.
std::string changeText(const Timing& now, const Timing& before, const Drift& drift = {});

} // namespace graft
