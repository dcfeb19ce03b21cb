#pragma once

#include "core/answers/answer_choice.h"
#include "core/evaluation/scorecard.h"
#include "core/quantize/quantize_options.h"
#include "core/quantize/staged_run.h"

namespace graft {

/// What "loss" means for a model. It follows from what the model answers.
enum class LossMeasure : std::uint8_t { ChangedAnswers, ChangedBoxes, Perplexity, Cosine, OutputError };
constexpr std::array<std::string_view, 5> lossMeasureNames{"changed-answers", "changed-boxes", "perplexity", "cosine",
                                                           "output-error"};

struct ChangedSample {
    Sample sample;
    std::string before;
    std::string after;

    /// Its text, or else its name.
    std::string content() const { return sample.inputs.texts.empty() ? sample.name : sample.inputs.texts.front(); }
};

/// How a version did on the samples that were set aside.
struct Judgement {
    double loss = 0;
    /// Of the outputs that the loss says little or nothing about, the one that strayed most. Its name may be empty.
    std::string worstOutput;
    double worstError = 0;
    /// The larger of the two, each over what is allowed for it. Up to 1 is good.
    double excess = 0;
    /// The least `--max-loss` that would let it pass.
    double leastLimit = 0;
    ModelScores scores;
    std::vector<ChangedSample> changed;
};

/// Holds versions of a model to the original.
class LossJudge {
public:
    /// Runs the original. The samples and the shelf must outlive it.
    LossJudge(Model original, std::span<const ShelvedSample> samples, const QuantizeOptions& options, Runtime& runtime,
              Shelf& shelf, const Progress& progress);

    Judgement judge(const Model& version, Runtime& runtime, const Progress& progress) const;

    LossMeasure measure() const { return m_measure; }
    double allowedLoss() const { return m_allowedLoss; }
    double allowedError() const { return m_allowedError; }
    const ModelScores& originalScores() const { return m_originalScores; }
    /// Of all its samples, where each row of a batch counts.
    std::size_t rowCount() const;
    /// The place among answerOutputs() of the one that the answer is read from, if there is one.
    std::optional<std::size_t> answerPlace() const;

private:
    struct Reference {
        ShelvedValues outputs;
        /// For a language model they stand in for the logits, which are too large to keep. Else there are none.
        std::vector<SampleOutcome> outcomes;
        /// One for each row of its batch.
        std::vector<std::optional<std::int64_t>> labelledClasses;
    };
    class Tally;

    void chooseMeasure(const ShelvedSample& sample, const ValueData& outputs, const SampleOutcome& outcome);
    std::vector<SampleOutcome> outcomesOf(const ShelvedSample& sample, const ValueData& outputs) const;
    void setAllowances(const QuantizeOptions& options);

    Model m_original;
    std::span<const ShelvedSample> m_samples;
    Shelf& m_shelf;
    std::vector<Reference> m_references;
    AnswerKind m_kind = AnswerKind::None;
    ValueId m_answerOutput;
    LossMeasure m_measure = LossMeasure::OutputError;
    double m_usualLoss = 0;
    double m_usualError = 0;
    double m_allowedLoss = 0;
    double m_allowedError = 0;
    bool m_isLimitGiven;
    ModelScores m_originalScores;
};

} // namespace graft
