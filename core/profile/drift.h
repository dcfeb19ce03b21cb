#pragma once

#include "core/profile/baseline.h"

namespace graft {

// How much of a change from a baseline the machine accounts for.

/// Whether that share of waiting for cores moves a median.
bool isHarmfulWaiting(double waiting);

Drift latencyDrift(const Profile& profile, const Baseline& baseline);

/// For the times of nodes and their sums. Most nodes of a model are as they were, so they show the drift themselves.
class NodeDrift {
public:
    NodeDrift(const Profile& profile, const Baseline& baseline);

    /// Of a row that took `before` in the baseline, and does that work now.
    Drift of(const Timing& before, const Effort& effort) const;

private:
    Drift m_common;
    /// How much the time to move activations may have changed. It depends on what else uses the caches, and on which
    /// cores the threads got, and can stay the same through all rounds of a profile.
    double m_msPerByte = 0;
};

} // namespace graft
