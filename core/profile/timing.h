#pragma once

#include <string>
#include <vector>

namespace graft {

/// Of several runs, in milliseconds.
struct Timing {
    double median = 0;
    /// The range of the middle half.
    double spread = 0;

    static Timing of(std::vector<double> samples);
    void add(const Timing& other, double share = 1);
    /// Whether the two differ by more than runs and processes differ among themselves.
    bool differsFrom(const Timing& before) const;
};

struct Latency : Timing {
    double p95 = 0;
    double least = 0;
    std::size_t runs = 0;

    static Latency of(std::vector<double> samples);
};

/// "12.3 ms", "45 µs", "1.20 s".
std::string durationText(double milliseconds);
/// "−12 %", or "+1 %, within the noise".
std::string changeText(const Timing& now, const Timing& before);

} // namespace graft
