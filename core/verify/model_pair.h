#pragma once

#include "core/judge/tolerance.h"
#include "core/trial/trial_inputs.h"
#include "core/verify/verification.h"

namespace graft {

class Runtime;

struct PairRules {
    /// If not, the later model need only run.
    bool compares = true;
    /// The user has said that the sizes which changed are the batch.
    bool setsBatch = false;
    bool triesLargeInputs = false;
    /// The whole model is run, however little has changed.
    bool isStrict = false;
    ChosenTolerance tolerance;
};

/// Holds the last of a row of edited models to the first. Values are matched by their ids.
Verification verifyPair(std::span<const Model> models, const PairRules& rules, const TrialInputs& inputs,
                        Runtime& runtime, const Progress& progress);

} // namespace graft
