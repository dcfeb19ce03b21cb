#pragma once

#include "core/profile/baseline.h"

namespace graft {

/// Whether a model's latency has kept within a share of its baseline's.
struct SlowdownCheck {
    enum class Verdict : std::uint8_t {
        Within,
        /// The figure is within the limit, but the noise or the machine could hide that the model is not.
        ProbablyWithin,
        /// The figure is beyond the limit, but the noise or the machine could explain that.
        ProbablyBeyond,
        Beyond,
    };

    Verdict verdict = Verdict::Within;
    /// Both are shares of the baseline's latency. The machine's likely drift is taken out of the first.
    double slowdown = 0;
    double limit = 0;

    /// Throws if the baseline has no latency.
    static SlowdownCheck of(const Profile& profile, const Baseline& baseline, double limit);
    /// From "0.1" or "10%". Throws for anything else.
    static double parseLimit(std::string_view text);

    bool isCertain() const { return verdict == Verdict::Within || verdict == Verdict::Beyond; }
    std::string sentence() const;
};

} // namespace graft
