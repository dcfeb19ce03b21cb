#pragma once

#include "core/trial/trial_runner.h"

namespace graft {

/// What was seen of a value of floats, over all runs, calls and iterations.
struct ValueRange {
    bool wasSeen = false;
    /// Of its finite elements.
    double magnitude = 0;
    /// It held only whole numbers, and float16 would have changed one.
    bool needsAllDigits = false;

    void add(const Tensor& tensor, double itsMagnitude);
};

using ValueRanges = Table<ValueId, ValueRange>;

/// Steps through the model on each set of inputs, into functions, branches and the first iterations of loops.
ValueRanges measureRanges(TrialRunner& runner, std::span<const ValueData> trials, const Progress& progress);

} // namespace graft
