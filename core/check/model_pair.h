#pragma once

#include "core/check/verification.h"

namespace graft {

class WorkerClient;

/// Runs the first and the last of a row of edited models on the same inputs, with the runtime's optimisation off and
/// on. Values are matched by their ids. Unless `compares`, or where the inputs do not fit both, the later one need only
/// run.
Verification verifyPair(std::span<const Model> models, bool compares, const VerifyOptions& options,
                        WorkerClient& worker, const Progress& progress);

} // namespace graft
