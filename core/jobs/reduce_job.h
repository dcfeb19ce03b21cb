#pragma once

#include "core/base/json.h"
#include "core/compare/sides.h"
#include "core/jobs/job_context.h"
#include "core/reduce/fault_finder.h"

namespace graft {

/// Asks for the smallest part of a model that still fails, crashes, hangs or differs as the whole does.
struct ReduceRequest {
    static constexpr int usualSeconds = 120;

    Model model;
    InputSpec inputs;
    RuntimeOptions options;
    ReferenceChoice reference;
    ChosenTolerance tolerance;
    /// As FaultFinder::check.
    std::string check;
    /// For each trial.
    std::chrono::seconds timeLimit{usualSeconds};
    std::size_t maxTrials = SIZE_MAX;
    /// It holds the smallest case so far from the first trial on, and so also if the job is stopped.
    std::filesystem::path folder;
    /// Hears the number of nodes of each such case.
    std::function<void(std::size_t)> onWritten;
};

struct ReduceResult {
    TestCase smallest;
    ObservedFault fault;
    std::size_t nodesBefore = 0;
    std::size_t trials = 0;
    /// False if the trials ran out first.
    bool isMinimal = true;
    std::filesystem::path folder;

    std::vector<std::string> sentences() const;
    QJsonObject toJson() const;
};

ReduceResult runJob(const ReduceRequest& request, const JobContext& context);

} // namespace graft
