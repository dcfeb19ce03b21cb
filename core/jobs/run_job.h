#pragma once

#include "core/answers/answer.h"
#include "core/debug/breakpoints.h"
#include "core/debug/value_store.h"
#include "core/jobs/job_context.h"
#include "core/samples/skipped_samples.h"

#include <QJsonObject>

namespace graft {

/// What is told of a value of a run.
struct ValueReport {
    std::string name;
    onnx::TypeProto type;
    /// "float32 1×1000".
    std::string description;
    /// Empty where there are none.
    std::string statistics;
    /// Of an output that holds class scores.
    std::vector<Candidate> top;
};

/// What came of running the model on one set of inputs.
struct SetResult {
    /// The name of the sample, if it is one of a folder or a table.
    std::string name;
    /// Sentences on the breakpoint that stopped the run. Empty if it ran to its end.
    std::vector<std::string> breakReasons;
    /// The wanted values, or at a breakpoint, those of the node.
    std::vector<ValueReport> values;
    /// At a breakpoint, the inputs of the node.
    std::vector<ValueReport> nodeInputs;
    /// Only for inputs that the user gave.
    Answer answer;
};

/// Asks to run a model, in one go or node by node.
struct RunRequest {
    Model model;
    /// May name many samples.
    InputSpec inputs;
    RuntimeOptions options;
    /// The memory for values when running node by node.
    std::uint64_t budget = ValueStore::usualBudget;
    /// Wanted beside the outputs.
    std::vector<ValueId> innerValues;
    /// Every value of the main graph is wanted.
    bool wantsAll = false;
    /// Run node by node, into bodies and functions too. Breakpoints and a reproducer also make it step.
    bool steps = false;
    Breakpoints breakpoints;
    /// If set, the first node that fails or breaks is written there as a model with test data.
    std::filesystem::path reproducerFolder;
    /// If set, the wanted values are written there: into a .npz file, or else a folder of output_K.pb files.
    std::filesystem::path output;

    /// Else only the last set is kept for the result, so that memory does not grow with their number.
    bool keepsAllSets = true;

    // Each may be empty. They hear of things as they happen, which a failure further on would otherwise hide.
    std::function<void(const std::string& name)> onSetStarted;
    std::function<void(const SetResult&)> onSetFinished;
    std::function<void(const std::string&)> onNote;
    std::function<void(const std::string&)> onWarning;
};

struct RunResult {
    /// Never empty.
    std::vector<SetResult> sets;
    /// The samples of a folder or a table that could not be read.
    std::vector<SkippedSample> skipped;
    std::size_t skippedCount = 0;
    /// Whether a breakpoint stopped any run.
    bool hasBroken = false;

    QJsonObject toJson() const;
};

RunResult runJob(const RunRequest& request, const JobContext& context);

} // namespace graft
