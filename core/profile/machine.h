#pragma once

#include "core/profile/profile.h"
#include "core/runtime/runtime.h"

namespace graft {

/// The milliseconds that a fixed matrix product takes, which change only with the machine's speed. With `isBrief` it
/// runs only once after its warm-up.
double timeReferenceJob(Runtime& runtime, int threads, bool isBrief, const Progress& progress);

/// What one process of the runtime measured.
struct TimedRound {
    std::vector<double> runsMs;
    /// Taken right after those runs.
    double referenceMs = 0;
    /// As in MachineState.
    double waiting = 0;
    double profiledWaiting = 0;
};

/// What the rounds of a profile come to together.
struct RoundsSummary {
    /// Its noise leaves out what the machine's changes of speed account for.
    Latency latency;
    /// With the speed at which the model takes its median latency.
    MachineState machine;
    /// For each round, how many times as long as at that speed the machine took.
    std::vector<double> slowness;

    explicit RoundsSummary(const std::vector<TimedRound>& rounds);
    /// Whether more rounds would help to tell a change of 15 % from the noise. On a busy machine they would not.
    bool needsMoreRounds() const;
};

} // namespace graft
