#pragma once

#include "core/compare/comparison.h"

namespace graft {

/// Thresholds on the outputs of a comparison. The first two hold for each set of inputs.
struct OutputGates {
    std::optional<double> maxError;
    std::optional<double> minCosine;
    /// The share of rows whose largest element is the same one.
    std::optional<double> minAgreement;

    bool isAnySet() const { return maxError || minCosine || minAgreement; }
    /// A sentence for each threshold that an output misses. An output that could not be compared misses them all.
    /// Throws if no output has rows of scores to agree on.
    std::vector<std::string> failuresIn(const Comparison& comparison, const Model& model) const;
};

} // namespace graft
