#include "core/compare/output_gates.h"

#include "core/tensor/number_text.h"

namespace graft {

std::vector<std::string> OutputGates::failuresIn(const Comparison& comparison, const Model& model) const {
    // The cosine of two equal tensors may come to a hair under 1.
    constexpr double rounding = 1e-12;
    std::vector<std::string> failures;
    if (!isAnySet())
        return failures;
    bool hasOutputs = false;
    bool hasRows = false;
    for (const ComparedValue& each : comparison.values) {
        if (!each.isOutput)
            continue;
        hasOutputs = true;
        hasRows = hasRows || each.topOne.rows > 0;
        const std::string subject = formatted("The output \"{}\" has", model.value(each.value).name);
        const Discrepancy& worst = each.worst;
        if (!worst.mismatch.empty()) {
            failures.push_back(formatted("{} {}.", subject, worst.mismatch));
            continue;
        }
        if (maxError && !(worst.error <= *maxError))
            failures.push_back(
                formatted("{} an error of {}, which is above {}.", subject, briefNumber(worst.error), *maxError));
        if (minCosine && !(worst.cosine >= *minCosine - rounding))
            failures.push_back(
                formatted("{} a cosine of {:.8g}, which is below {}.", subject, worst.cosine, *minCosine));
        const auto agreeing = static_cast<double>(each.topOne.agreeing);
        if (minAgreement && agreeing < (*minAgreement - rounding) * static_cast<double>(each.topOne.rows))
            failures.push_back(formatted("{} the same top-1 in {} of {} rows, which is below {}.", subject,
                                         each.topOne.agreeing, each.topOne.rows, *minAgreement));
    }
    // A recording need not hold each output, as it does not hold a cache.
    if (!comparison.isAgainstModules || !hasOutputs)
        for (const ValueId id : comparison.unmatchedOutputs)
            failures.push_back(formatted("The output \"{}\" could not be compared.", model.value(id).name));
    if (minAgreement && !hasRows && failures.empty())
        fail("No output has rows of scores, so the threshold on agreement cannot be judged.");
    return failures;
}

} // namespace graft
