#include "core/profile/rounds.h"

#include "core/infer/summary.h"

namespace graft {
namespace {

constexpr int usualRounds = 8;
/// Fewer runs than this are meant to be quick, and get one round.
constexpr int minRuns = 10;

/// Each round loads the model twice, which for these would take far longer than the runs.
bool isSlowToLoad(const Model& model) {
    constexpr std::size_t maxNodes = 20'000;
    constexpr std::uint64_t maxWeightBytes = 2'000'000'000;
    return model.nodeCount() > maxNodes || summarise(model).weightBytes > maxWeightBytes;
}

} // namespace

RoundPlan::RoundPlan(const Model& model, const ProfileOptions& options) : m_timed(inOneRound(options)) {
    if (m_timed.minRuns >= minRuns && !isSlowToLoad(model))
        m_parts = usualRounds;
    m_roundsLeft = m_parts;
}

Repeats RoundPlan::inOneRound(const ProfileOptions& options) {
    if (options.repeats > 0)
        return {.warmUp = options.warmUp, .minRuns = options.repeats, .maxRuns = options.repeats};
    return {.warmUp = options.warmUp, .minRuns = minRuns, .maxRuns = 1000, .seconds = 2};
}

double RoundPlan::fractionDone() const {
    return std::min(1.0, static_cast<double>(m_roundsDone) / m_parts);
}

int RoundPlan::partsOfNextRound() const {
    return (m_parts - m_partsDone) / m_roundsLeft;
}

Repeats RoundPlan::nextPartOf(const Repeats& all) const {
    const int partsAfter = m_partsDone + partsOfNextRound();
    const auto share = [&](int runs) {
        return std::max(1, runs * partsAfter / m_parts - runs * m_partsDone / m_parts);
    };
    return {all.warmUp, share(all.minRuns), share(all.maxRuns), all.seconds * partsOfNextRound() / m_parts};
}

Repeats RoundPlan::timedRepeats() const {
    return nextPartOf(m_timed);
}

Repeats RoundPlan::profiledRepeats(std::size_t kernels) const {
    // The profiler keeps a million events, and each takes a kilobyte.
    constexpr std::size_t maxEvents = 100'000;
    constexpr int maxProfiled = 32;
    constexpr int minProfiled = 3;
    constexpr double seconds = 1.6;
    // A session plans its memory in the first run, and takes it in the second.
    constexpr int slowRuns = 2;
    const int most = std::clamp(static_cast<int>(maxEvents / (kernels + 1)), 1, std::min(maxProfiled, m_timed.maxRuns));
    return nextPartOf({std::min(m_timed.warmUp, slowRuns), std::min(most, minProfiled), most, seconds});
}

void RoundPlan::finishRound(double seconds) {
    constexpr double secondsForLaterRounds = 30;
    m_partsDone += partsOfNextRound();
    --m_roundsLeft;
    ++m_roundsDone;
    m_seconds += seconds;
    if (m_roundsLeft > 1 && m_roundsLeft * seconds > secondsForLaterRounds)
        m_roundsLeft = std::max(1, static_cast<int>(secondsForLaterRounds / seconds));
}

void RoundPlan::addRoundIfAllowed() {
    constexpr int maxRounds = 24;
    constexpr double maxSeconds = 24;
    const bool isOpenEnded = m_timed.minRuns < m_timed.maxRuns && m_parts > 1;
    if (!isOpenEnded || m_roundsDone >= maxRounds || m_seconds >= maxSeconds)
        return;
    // It does the last part again.
    m_partsDone = m_parts - 1;
    m_roundsLeft = 1;
}

} // namespace graft
