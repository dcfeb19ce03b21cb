#pragma once

#include "core/evaluation/estimates.h"
#include "core/evaluation/sample_outcome.h"

namespace graft {

/// The figures of one model. Each is none where it does not apply.
struct ModelScores {
    std::string path;
    std::optional<Estimate> accuracy;
    std::optional<Estimate> perplexity;
    /// Spearman's, between the similarities that it finds and the scores of the samples.
    std::optional<Estimate> correlation;
    // Against the first model.
    std::optional<Estimate> agreement;
    std::optional<Estimate> accuracyChange;
    std::optional<Estimate> cosine;
    /// The samples for which its outputs were NaN or Inf.
    std::size_t faults = 0;
};

/// Sums up the outcomes of one model. Only scored pairs cost memory, two numbers each.
class Scorecard {
public:
    /// What is known to be right for a sample.
    struct Truth {
        /// Whether this model, and the first, chose the labelled class.
        std::optional<bool> isRight;
        std::optional<bool> isFirstRight;
        std::optional<double> score;
    };

    /// `first` is null if there is only one model. Returns false if their answers differ.
    bool add(const SampleOutcome& outcome, const SampleOutcome* first, const Truth& truth);
    ModelScores figures(std::string path) const;

private:
    RatioSum m_right;
    RatioSum m_gain;
    RatioSum m_surprise;
    RatioSum m_agreeing;
    RatioSum m_cosine;
    std::vector<double> m_similarities;
    std::vector<double> m_scores;
    std::size_t m_faults = 0;
    bool m_hasPlaces = false;
};

} // namespace graft
