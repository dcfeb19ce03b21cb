#pragma once

#include "core/profile/profiler.h"

namespace graft {

/// Shares the runs of a profile out among rounds, each of which has a worker process of its own.
class RoundPlan {
public:
    /// A model that is very large, or a profile of a few runs, gets a single round.
    RoundPlan(const Model& model, const ProfileOptions& options);
    /// All timed runs in one round.
    static Repeats inOneRound(const ProfileOptions& options);

    bool isDone() const { return m_roundsLeft == 0; }
    /// From 0 to 1.
    double fractionDone() const;
    /// For the next round: the runs that give the latency, and those with the profiler on.
    Repeats timedRepeats() const;
    Repeats profiledRepeats(std::size_t kernels) const;
    /// If the round took long, the remaining runs go into fewer rounds.
    void finishRound(double seconds);
    /// Once it is done: adds a round, unless the user has set the number of runs or the time for a profile is used up.
    void addRoundIfAllowed();

private:
    int partsOfNextRound() const;
    /// The next round's part of what all rounds do together.
    Repeats nextPartOf(const Repeats& all) const;

    Repeats m_timed;
    /// The work is divided into equal parts, of which a round takes one or more.
    int m_parts = 1;
    int m_partsDone = 0;
    int m_roundsLeft = 1;
    int m_roundsDone = 0;
    double m_seconds = 0;
};

} // namespace graft
