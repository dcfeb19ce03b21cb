#include "core/profile/baseline.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/profile/drift.h"

namespace graft {
namespace {

bool recordsSizes(const ProfileSetup& setup) {
    return !setup.machine.empty();
}

/// Of the nodes that both profiles have, and whose work both know.
struct WorkTally {
    std::size_t compared = 0;
    std::vector<const Baseline::Entry*> changed;
};

/// A node's FLOPs, or its bytes if it only moves data. 0 if they are not known.
double workOf(const Effort& effort) {
    if (!effort.flops)
        return 0;
    return *effort.flops > 0 ? *effort.flops : effort.bytes.value_or(0);
}

WorkTally tallyWork(const Profile& profile, const Baseline& baseline) {
    // JSON and sums of calls may round the last digits.
    constexpr double tolerance = 1e-9;
    const auto computes = [](const Baseline::Entry& entry) { return entry.effort.flops.value_or(0) > 0; };
    // Bytes change with the type of the elements too, so they count only where there are no FLOPs to go by.
    const bool goesByFlops = std::ranges::any_of(baseline.nodes, computes);
    WorkTally tally;
    for (const Baseline::Entry& entry : baseline.nodes) {
        if (!profile.model.has(entry.node) || profile.model.node(entry.node).opType() != entry.opType)
            continue;
        const double now = workOf(profile.nodes[entry.node].effort);
        const double before = workOf(entry.effort);
        if (now == 0 || before == 0 || computes(entry) != goesByFlops)
            continue;
        ++tally.compared;
        if (std::abs(now - before) > tolerance * before)
            tally.changed.push_back(&entry);
    }
    return tally;
}

std::string whyUnclear(const Profile& profile, const Baseline& baseline, const Drift& drift) {
    constexpr double wideDrift = 1.05;
    if (isHarmfulWaiting(profile.machine.waiting))
        return "Profile again when the machine is quiet.";
    if (isHarmfulWaiting(baseline.machine.waiting))
        return "The machine was busy when the baseline was made.";
    if (drift.most > drift.least * wideDrift)
        return "The machine's own speed may account for it.";
    return "The runs differ too much among themselves.";
}

std::string machineNote(const Drift& drift) {
    const double percent = std::round(100 * (drift.likely - 1));
    if (percent == 0)
        return {};
    return formatted("The machine now takes {} % {} time for a fixed job, and each change allows for that.",
                     std::abs(percent), percent > 0 ? "more" : "less");
}

} // namespace

void requireComparable(const Profile& profile, const Baseline& baseline) {
    requireSameSizes(profile.setup, baseline.setup);
    if (recordsSizes(profile.setup) && recordsSizes(baseline.setup))
        return;
    // An edit changes the work of a few nodes, and another size that of most.
    const WorkTally tally = tallyWork(profile, baseline);
    if (2 * tally.changed.size() <= tally.compared)
        return;
    const Baseline::Entry& example = *tally.changed.front();
    fail("The baseline was measured at other sizes: \"{}\" now has {:.4g} times the work, and in all {} of {} "
         "changed. Times at other sizes cannot be compared.",
         example.name, workOf(profile.nodes[example.node].effort) / workOf(example.effort), tally.changed.size(),
         counted(tally.compared, "node"));
}

bool wasBusy(const MachineState& machine) {
    return isHarmfulWaiting(std::max(machine.waiting, machine.profiledWaiting));
}

std::vector<std::string> changeSummary(const Profile& profile, const Baseline& baseline) {
    const Drift drift = latencyDrift(profile, baseline);
    std::vector<std::string> sentences{formatted("It was {}: {}.", durationText(baseline.latency.median),
                                                 changeText(profile.latency, baseline.latency, drift))};
    const TimeVerdict verdict = profile.latency.verdictAgainst(baseline.latency, drift);
    if (verdict == TimeVerdict::Slower)
        sentences.back() += " The model is slower.";
    if (verdict == TimeVerdict::Faster)
        sentences.back() += " The model is faster.";
    if (verdict == TimeVerdict::Unclear)
        sentences.back() += " " + whyUnclear(profile, baseline, drift);
    if (std::string note = machineNote(drift); !note.empty())
        sentences.push_back(std::move(note));

    const std::vector<std::string> differences = differencesBetween(profile.setup, baseline.setup);
    if (!differences.empty())
        sentences.push_back(formatted("The baseline differs in {}.", joined(differences, "; ")));
    if (!recordsSizes(profile.setup) || !recordsSizes(baseline.setup)) {
        sentences.push_back(formatted("{} records neither its inputs nor the state of its machine.",
                                      recordsSizes(baseline.setup) ? "An imported profile" : "The baseline"));
        if (const WorkTally tally = tallyWork(profile, baseline); !tally.changed.empty())
            sentences.back() += formatted(" The work of {} has changed, by an edit or by another size, as in \"{}\".",
                                          counted(tally.changed.size(), "node"), tally.changed.front()->name);
    }
    return sentences;
}

} // namespace graft
