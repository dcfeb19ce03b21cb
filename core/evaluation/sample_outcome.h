#pragma once

#include "core/answers/answerer.h"

namespace graft {

/// What one model made of one sample, in the form that evaluating needs.
struct SampleOutcome {
    Answer answer;
    /// Why there is no answer, if the outputs were NaN or Inf. That counts against the model.
    std::string fault;
    /// What it chose at each place: its class, or for each token or cell.
    std::vector<std::int64_t> choices;
    /// An embedding, or for outputs of no known meaning, the first of them.
    std::vector<float> vector;
    /// Of a language model: how many tokens it predicted, and the sum of their negative log-probabilities.
    std::size_t predictedTokens = 0;
    double surprise = 0;
    /// How alike it finds the sample's pair.
    std::optional<double> similarity;

    /// Runs the model. Arrays may hold a batch, and each of its rows gets an outcome. Throws RunError.
    static std::vector<SampleOutcome> ofRows(Answerer& answerer, const PreparedSample& sample,
                                             const Progress& progress);
    /// From outputs that are at hand. A second sample of a pair has no part in it.
    static std::vector<SampleOutcome> ofRows(const Model& model, const PreparedSample& sample,
                                             const ValueData& outputs);

    std::string brief() const { return fault.empty() ? answer.brief() : "NaN or Inf"; }
};

/// In how many places two outcomes agree.
struct SharedPlaces {
    double agreeing = 0;
    /// 0 where agreement has no meaning, as for embeddings.
    double all = 0;
};

/// Two boxes agree if they have one class and overlap by half. Throws if the models answer in different ways.
SharedPlaces sharedPlaces(const SampleOutcome& first, const SampleOutcome& other);

} // namespace graft
