#pragma once

#include "core/evaluation/scorecard.h"
#include "core/jobs/job_context.h"
#include "core/samples/skipped_samples.h"

namespace graft {

/// Thresholds that each model must meet. Shares are from 0 to 1.
struct EvalGates {
    std::optional<double> minAccuracy;
    /// Against the first model.
    std::optional<double> maxAccuracyDrop;
    std::optional<double> minAgreement;
    std::optional<double> maxPerplexity;

    bool isAnySet() const { return minAccuracy || maxAccuracyDrop || minAgreement || maxPerplexity; }
};

/// Asks how well models do on samples, and how far they agree with the first.
struct EvalRequest {
    struct Entrant {
        std::string path;
        Model model;
        /// With none of its own, it takes those of the samples or of another model.
        Shared<Companions> companions;
    };

    std::vector<Entrant> models;
    InputSpec samples;
    RuntimeOptions options;
    EvalGates gates;
    /// It may be empty. It hears of each sample that cannot be used, as that happens.
    std::function<void(const std::string&)> onWarning;
};

/// A sample on which the models differ, or with only one model, that it gets wrong.
struct NotableSample {
    std::string name;
    std::size_t row = 0;
    std::vector<std::string> texts;
    std::vector<std::filesystem::path> files;
    /// Of a folder of `input_K.pb` files.
    std::filesystem::path set;
    std::string label;
    /// One for each model.
    std::vector<std::string> answers;

    /// Its text or the name of its file.
    std::string content() const;
};

struct EvalResult {
    static constexpr std::size_t maxNotable = 1000;

    std::vector<ModelScores> models;
    /// How many were run.
    std::size_t samples = 0;
    /// The first of them.
    std::vector<NotableSample> notable;
    std::size_t notableCount = 0;
    /// Those that could not be run, and those whose label or score could not be read.
    std::vector<SkippedSample> skipped;
    std::size_t skippedCount = 0;
    /// Sentences on what the figures leave out.
    std::vector<std::string> remarks;
    /// A sentence for each threshold that is missed.
    std::vector<std::string> failedGates;

    QJsonObject toJson() const;
};

/// Throws if no sample can be used, or a threshold is on a figure that does not apply.
EvalResult runJob(const EvalRequest& request, const JobContext& context);

} // namespace graft
