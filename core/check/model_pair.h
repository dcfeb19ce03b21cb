#pragma once

#include "core/check/verification.h"

namespace graft {

class WorkerClient;

struct PairResult {
    Verification::Result result = Verification::Result::Passed;
    std::string text;
    /// It failed since the later model does not run, as may be so halfway through a change.
    bool isBroken = false;
};

/// Runs the first and the last of a row of edited models on the same inputs, with the runtime's optimisation off and
/// on. Values are matched by their ids. Unless `compares`, or where the inputs do not fit both, the later one need only
/// run.
PairResult verifyPair(std::span<const Model> models, bool compares, const VerifyOptions& options, WorkerClient& worker,
                      const Progress& progress);

} // namespace graft
