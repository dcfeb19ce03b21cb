#pragma once

#include "core/runtime/runtime.h"

namespace graft {

// A job is one thing that a user can ask for. Each has a request, a result, and an overload of runJob() that makes the
// one of the other. It prints nothing and shows nothing, so the window and the command line share it. It throws an
// Error if it cannot be done, and Cancelled if it is stopped.

/// What a job gets from the front that runs it.
struct JobContext {
    RuntimeFactory runtimes;
    /// The job calls this at the start of each stage, with a name such as "Saving".
    std::function<Progress(const std::string&)> startStage;

    /// For a front that has one progress for all stages.
    static JobContext with(RuntimeFactory runtimes, const Progress& progress) {
        return {std::move(runtimes), [progress](const std::string&) { return progress; }};
    }
};

} // namespace graft
