#include "core/profile/slowdown.h"

#include "core/base/text.h"
#include "core/profile/drift.h"

namespace graft {

SlowdownCheck SlowdownCheck::of(const Profile& profile, const Baseline& baseline, double limit) {
    const Timing& now = profile.latency;
    const Timing& before = baseline.latency;
    if (before.median <= 0)
        fail("The baseline has no latency, so a slowdown cannot be measured against it.");
    const Drift drift = latencyDrift(profile, baseline);
    const double allowed = before.median * (1 + limit);
    const double noiseBefore = before.noise.value_or(before.spread) * drift.likely * (1 + limit);
    const double margin = std::hypot(now.noise.value_or(now.spread), noiseBefore);

    SlowdownCheck check{.slowdown = now.median / (before.median * drift.likely) - 1, .limit = limit};
    if (now.median > allowed * drift.most + margin)
        check.verdict = Verdict::Beyond;
    else if (check.slowdown > limit)
        check.verdict = Verdict::ProbablyBeyond;
    else if (now.median > allowed * drift.least - margin)
        check.verdict = Verdict::ProbablyWithin;
    return check;
}

double SlowdownCheck::parseLimit(std::string_view text) {
    std::string_view digits = trimmed(text);
    const bool isPercentage = digits.ends_with('%');
    if (isPercentage)
        digits.remove_suffix(1);
    const double number = parseNumber<double>(digits).value_or(-1);
    if (!std::isfinite(number) || number < 0)
        fail("A slowdown is a share such as 0.1 or a percentage such as 10%, and \"{}\" is neither.", text);
    return isPercentage ? number / 100 : number;
}

std::string SlowdownCheck::sentence() const {
    const std::string figure = formatted("{:.0f} % {}", 100 * std::abs(slowdown), slowdown < 0 ? "faster" : "slower");
    const std::string allowed = formatted("{:g} %", 100 * limit);
    if (verdict == Verdict::Within)
        return formatted("The model keeps within the allowed slowdown of {}.", allowed);
    if (verdict == Verdict::Beyond)
        return formatted("The model is {}, which is more than the allowed {}.", figure, allowed);
    return formatted("Cannot tell whether the model keeps within the allowed slowdown of {}: it measured {}, but the "
                     "noise or the machine could {}. Use more --repeats, or a quieter machine.",
                     allowed, figure, verdict == Verdict::ProbablyBeyond ? "explain that" : "hide more");
}

} // namespace graft
