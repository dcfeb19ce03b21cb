#pragma once

#include "core/compare/diff.h"
#include "core/edit/step_verification.h"
#include "core/io/save.h"
#include "core/jobs/diff_job.h"
#include "core/jobs/job_context.h"
#include "core/samples/inputs.h"

namespace graft {

/// Asks to apply commands to a model, verify them and save the result.
struct EditRequest {
    Model model;
    /// Is applied before the commands. May be empty.
    std::filesystem::path recipe;
    std::vector<std::string> commands;

    /// None holds each command to its own promise, true holds all to the outputs, and false checks nothing.
    std::optional<bool> verify;
    ChosenTolerance tolerance;
    /// For the model as it is before the edits.
    InputSpec inputs;

    /// With none, nothing is written, and the result lists what would change.
    std::optional<std::filesystem::path> output;
    /// The file that the model was read from, if any.
    std::filesystem::path origin;
    WeightLayout layout = WeightLayout::AsTheyAre;
};

struct EditResult {
    std::vector<std::string> notes;
    /// What commands have measured, each under its name.
    QJsonObject measurements;
    Verification verification;
    /// The verification stood against the edits, so nothing was written and all below is empty.
    bool isRefused = false;
    /// What is wrong with the result. A model may be saved half mended, so this stops no save.
    std::vector<std::string> problems;
    std::optional<DiffResult> changes;
    /// "637 → 322 nodes, 90.3 MB of weights, 3 inputs, 1 → 2 outputs".
    std::string figures;

    QJsonObject toJson() const;
};

EditResult runJob(EditRequest request, const JobContext& context);

} // namespace graft
