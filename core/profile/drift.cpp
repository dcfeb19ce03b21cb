#include "core/profile/drift.h"

#include <cmath>

namespace graft {
namespace {

/// Up to this share of waiting, a median does not move.
constexpr double harmlessWaiting = 0.05;
/// A node with less than this share of all kernels' time does not matter, and neither does a change of less.
constexpr double negligibleShare = 0.0025;
/// With fewer nodes that matter, what they have in common may be an edit.
constexpr std::size_t minTellingNodes = 8;

/// The most by which that share of waiting may have stretched a time. It is far more than the waiting itself, since a
/// thread that waits holds up all others, and comes back to cold caches.
double stretchBy(double waiting) {
    constexpr double stretchPerWaiting = 8;
    return 1 + stretchPerWaiting * std::max(0.0, waiting - harmlessWaiting);
}

/// A busy machine has no steady speed that could be allowed for, so it only widens the bounds.
Drift withWaiting(Drift drift, double waitingNow, double waitingBefore) {
    if (!isHarmfulWaiting(waitingNow) && !isHarmfulWaiting(waitingBefore))
        return drift;
    drift.likely = 1;
    drift.include(stretchBy(waitingNow));
    drift.include(1 / stretchBy(waitingBefore));
    return drift;
}

/// A node that matters, and that both profiles have.
struct NodeChange {
    double nowMs = 0;
    double beforeMs = 0;
    double activationBytes = 0;
};

/// None if there are too few to tell anything.
std::vector<NodeChange> tellingNodes(const Profile& profile, const Baseline& baseline) {
    std::vector<NodeChange> changes;
    for (const Baseline::Entry& entry : baseline.nodes) {
        if (!profile.model.has(entry.node) || entry.time.median <= 0)
            continue;
        const NodeProfile& node = profile.nodes[entry.node];
        if (node.time.median > negligibleShare * profile.kernelMs)
            changes.push_back({node.time.median, entry.time.median, node.effort.activationBytes});
    }
    if (changes.size() < minTellingNodes)
        changes.clear();
    return changes;
}

/// The factor by which the typical one has changed.
double commonFactor(const std::vector<NodeChange>& changes) {
    const auto factorOf = [](const NodeChange& change) { return change.nowMs / change.beforeMs; };
    return medianOf({std::from_range, changes | std::views::transform(factorOf)});
}

bool haveSameSettings(const Profile& profile, const Baseline& baseline) {
    return differencesBetween({.settings = profile.setup.settings}, {.settings = baseline.setup.settings}).empty();
}

Drift driftOfReference(const Profile& profile, const Baseline& baseline) {
    // Most models follow the reference job closely. One that waits for memory lags, down to this power of its factor.
    constexpr double minFollowing = 0.85;
    const double factor = baseline.machine.flopsPerSecond / profile.machine.flopsPerSecond;
    Drift drift{factor, factor, factor};
    drift.include(std::pow(factor, minFollowing));
    // The kernels of another provider may not run on the CPU at all.
    if (profile.setup.setting("provider") != "cpu" || baseline.setup.setting("provider") != "cpu") {
        drift.likely = 1;
        drift.include(1);
    }
    return drift;
}

Drift speedDrift(const Profile& profile, const Baseline& baseline) {
    const bool haveReferences = profile.machine.flopsPerSecond > 0 && baseline.machine.flopsPerSecond > 0;
    // The reference job uses as many threads as the model.
    const bool haveSameThreads = profile.setup.setting("threads") == baseline.setup.setting("threads");
    if (haveReferences && haveSameThreads)
        return driftOfReference(profile, baseline);
    // With no reference, a change that all nodes share may be the machine's as well as the model's.
    constexpr double maxFactor = 2;
    Drift drift;
    const std::vector<NodeChange> changes = tellingNodes(profile, baseline);
    if (!changes.empty() && haveSameSettings(profile, baseline))
        drift.include(std::clamp(commonFactor(changes), 1 / maxFactor, maxFactor));
    return drift;
}

} // namespace

bool isHarmfulWaiting(double waiting) {
    return waiting > harmlessWaiting;
}

Drift latencyDrift(const Profile& profile, const Baseline& baseline) {
    return withWaiting(speedDrift(profile, baseline), profile.machine.waiting, baseline.machine.waiting);
}

NodeDrift::NodeDrift(const Profile& profile, const Baseline& baseline) : m_common(speedDrift(profile, baseline)) {
    const std::vector<NodeChange> changes = tellingNodes(profile, baseline);
    if (!changes.empty()) {
        // What the nodes share is the machine's doing, unless it is too far from what the reference job says.
        const bool hasChanged = profile.latency.differsFrom(baseline.latency, latencyDrift(profile, baseline));
        const double tolerance = hasChanged ? 1.06 : 1.2;
        const double common = commonFactor(changes);
        if (common <= m_common.most * tolerance && common >= m_common.least / tolerance)
            m_common = {common, common, common};

        std::vector<double> msPerByte;
        for (const NodeChange& change : changes)
            if (change.activationBytes > 0)
                msPerByte.push_back(std::abs(change.nowMs - change.beforeMs * common) / change.activationBytes);
        // Under other settings, many nodes change for good reason, so less of it is put down to the caches.
        constexpr double safety = 2.5;
        const double maxMsPerByte = haveSameSettings(profile, baseline) ? 2e-7 : 5e-8;
        m_msPerByte = std::min(safety * quantileOf(std::move(msPerByte), 0.75), maxMsPerByte);
    }
    m_common = withWaiting(m_common, profile.machine.profiledWaiting, baseline.machine.profiledWaiting);
    m_common.negligibleMs = negligibleShare * profile.kernelMs;
}

Drift NodeDrift::of(const Timing& before, const Effort& effort) const {
    constexpr double maxLeeway = 1.5;
    Drift drift = m_common;
    if (before.median > 0)
        drift.leeway = std::min(m_msPerByte * effort.activationBytes / (before.median * drift.likely), maxLeeway);
    return drift;
}

} // namespace graft
