#include "core/evaluation/scorecard.h"

#include "core/answers/scores.h"

namespace graft {

bool Scorecard::add(const SampleOutcome& outcome, const SampleOutcome* first, const Truth& truth) {
    if (!outcome.fault.empty())
        ++m_faults;
    if (truth.isRight)
        m_right.add(*truth.isRight ? 1 : 0);
    m_surprise.add(outcome.surprise, static_cast<double>(outcome.predictedTokens));
    if (truth.score && outcome.similarity) {
        m_similarities.push_back(*outcome.similarity);
        m_scores.push_back(*truth.score);
    }
    if (!first)
        return true;

    if (truth.isRight && truth.isFirstRight && first != &outcome)
        m_gain.add(static_cast<int>(*truth.isRight) - static_cast<int>(*truth.isFirstRight));
    const SharedPlaces places = sharedPlaces(*first, outcome);
    m_agreeing.add(places.agreeing, places.all);
    m_hasPlaces =
        m_hasPlaces || (places.all > 0 && first->fault.empty() && (outcome.fault.empty() || first->vector.empty()));
    if (!first->vector.empty())
        m_cosine.add(first->vector.size() == outcome.vector.size() ? cosineBetween(first->vector, outcome.vector) : 0);
    return places.agreeing == places.all;
}

ModelScores Scorecard::figures(std::string path) const {
    ModelScores figures{.path = std::move(path),
                        .accuracy = m_right.share(),
                        .correlation = rankCorrelation(m_similarities, m_scores),
                        .agreement = m_hasPlaces ? m_agreeing.share() : std::nullopt,
                        .accuracyChange = m_gain.mean(),
                        .cosine = m_cosine.mean(),
                        .faults = m_faults};
    // A text that gave NaN has no probability, and leaving it out would flatter the model.
    if (const std::optional<Estimate> mean = m_surprise.mean(); mean && m_faults == 0)
        figures.perplexity = {std::exp(mean->value), std::exp(mean->low), std::exp(mean->high), mean->count};
    return figures;
}

} // namespace graft
