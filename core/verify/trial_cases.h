#pragma once

#include "core/trial/trial_inputs.h"
#include "core/trial/trial_runner.h"
#include "core/verify/port_changes.h"

namespace graft {

/// One run of an edited model, with the runs of the model before that say what it should give.
struct TrialCase {
    /// The inputs and wanted values of the earlier model. There is one run, unless the batch has changed.
    std::vector<ValueData> before;
    /// For the later model.
    ValueData inputs;
    /// How many samples the later model is given. 0 if the batch has not changed.
    std::int64_t batch = 0;
};

/// Runs the earlier model, and throws if that runs on no inputs. `after` is only looked at.
std::vector<TrialCase> makeTrialCases(TrialRunner& before, const TrialRunner& after, const PortChanges& ports,
                                      TrialInputs inputs);

/// The case again with its float32 inputs thirty times as large. None if it has none, or the earlier model fails on
/// them.
std::optional<TrialCase> withLargeInputs(TrialRunner& before, const PortChanges& ports, const TrialCase& usual);

} // namespace graft
