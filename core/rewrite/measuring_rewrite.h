#pragma once

#include "core/runtime/runtime.h"
#include "core/surgery/rewrite.h"
#include "core/trial/trial_inputs.h"

namespace graft {

/// What a change works with that may run the model, to compute constants or to measure ranges.
struct MeasuringRewrite : Rewrite {
    RuntimeFactory runtimes;
    /// If it is empty, inputs are made up.
    TrialInputSource trialInputs;
};

} // namespace graft
