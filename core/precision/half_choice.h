#pragma once

#include "core/rewrite/measuring_rewrite.h"
#include "core/trial/trial_inputs.h"

#include <unordered_set>

namespace graft {

/// Converts to float16 all but `kept` and what must stay float32 for the outputs to agree. It measures the ranges of
/// the model's values, tries the result with each value rounded, and keeps more nodes until that is right.
void convertWhatHalfCanHold(MeasuringRewrite& work, const std::unordered_set<NodeId>& kept, const TrialInputs& inputs);

} // namespace graft
