#include "core/compare/error_onset.h"

#include "core/base/text.h"

namespace graft {

std::string earlierOnsetSentence(const Comparison& comparison) {
    // In dB. Two frameworks round float32 to about this, and a fall of 20 is a tenfold error.
    constexpr double roundingLevel = 120;
    constexpr double leastFall = 20;
    if (!comparison.firstDivergence)
        return {};
    const auto rows = std::span(comparison.values).first(*comparison.firstDivergence + 1);
    const ComparedValue* onset = nullptr;
    double steepestFall = leastFall;
    double lowestSoFar = roundingLevel;
    for (const ComparedValue& row : rows) {
        const double fall = lowestSoFar - row.worst.sqnr;
        if (fall > steepestFall) {
            onset = &row;
            steepestFall = fall;
        }
        lowestSoFar = std::min(lowestSoFar, row.worst.sqnr);
    }
    if (!onset || onset == &rows.back() || !rows.back().worst.mismatch.empty())
        return {};
    return formatted("The error sets in earlier, within the tolerance: at the module \"{}\" the SQNR falls to {}. Look "
                     "there first.",
                     onset->counterpart, sqnrText(onset->worst.sqnr));
}

} // namespace graft
