// Verdicts on made-up times. Nothing here is measured.

#include "core/profile/attribution.h"
#include "core/profile/drift.h"
#include "core/profile/machine.h"
#include "core/profile/profile_rows.h"
#include "core/profile/rounds.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

#include <random>

namespace graft::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int sineCount = 20;

/// How a made-up profile comes about. Each node takes 2 ms at the machine's usual speed.
struct Scenario {
    unsigned seed = 0;
    /// Factors on the time of all work, on that of the model alone, and on that of the node "n3".
    double machine = 1;
    double model = 1;
    double node = 1;
    double waiting = 0;
};

const Model& sineChain() {
    static const Model model = [] {
        std::string nodes;
        for (int k = 0; k < sineCount; ++k)
            nodes += formatted(" [n{0}] v{1} = Sin (v{0})", k, k + 1);
        return parseModel(formatted("g (float[4] v0) => (float[4] v{}) {{ {} }}", sineCount, nodes));
    }();
    return model;
}

void attribute(const RuntimeEvents& events, Profile& profile) {
    const std::span<const NodeId> nodes = sineChain().nodes(sineChain().main());
    const Shapes shapes(sineChain());
    Attribution{sineChain(), shapes,
                [nodes](const RuntimeEvents::Kernel& kernel) { return KernelOrigin{{nodes[std::stoul(kernel.name)]}}; },
                [](NodeId id) { return std::vector{id}; }}
        .apply(events, profile);
}

/// The machine's speed changes by up to 20 % from round to round, each time is off by up to 2 %, and one run stalls.
Profile profileOf(const Scenario& scenario) {
    std::mt19937 random(scenario.seed);
    const auto within = [&random](double share) {
        return std::uniform_real_distribution(1 - share, 1 + share)(random);
    };
    std::vector<TimedRound> rounds;
    RuntimeEvents events;
    for (int round = 0; round < 8; ++round) {
        const double slowness = scenario.machine * within(0.2);
        TimedRound& timed = rounds.emplace_back();
        timed = {
            .referenceMs = slowness * within(0.02), .waiting = scenario.waiting, .profiledWaiting = scenario.waiting};
        RuntimeEvents own;
        for (int k = 0; k < sineCount; ++k)
            own.kernels.push_back({std::to_string(k), "Sin", "CPU"});
        for (int repeat = 0; repeat < 4; ++repeat) {
            RuntimeEvents::Run& run = own.runs.emplace_back();
            for (std::size_t k = 0; k < sineCount; ++k) {
                const bool stalls = round == 2 && repeat == 1 && k == 7;
                const double factor = slowness * scenario.model * (k == 3 ? scenario.node : 1);
                const double time = stalls ? 50 : 2 * factor * within(0.02);
                run.calls.push_back({k, run.duration, time, time});
                run.duration += time;
            }
            timed.runsMs.push_back(run.duration * within(0.02));
        }
        events.addRound(std::move(own));
    }
    const RoundsSummary summary(rounds);
    Profile profile{.model = sineChain(),
                    .setup = {.settings = {{"provider", "cpu"}}, .machine = "made up"},
                    .machine = summary.machine,
                    .latency = summary.latency};
    attribute(events, profile);
    return profile;
}

TimeVerdict verdictOf(const Profile& profile, const Baseline& baseline) {
    return profile.latency.verdictAgainst(baseline.latency, latencyDrift(profile, baseline));
}

std::vector<std::string> flaggedNodes(const Profile& profile, const Baseline& baseline) {
    std::vector<std::string> names;
    for (const ProfileRow& row : rowsByNode(profile, sineChain().main(), &baseline))
        if (row.before && row.time.differsFrom(*row.before, row.drift))
            names.push_back(row.name);
    return names;
}

TEST(Baseline, AnUnchangedModelIsTheSameOnAMachineThatChangesItsSpeed) {
    const Baseline baseline = baselineOf(profileOf({}));
    for (unsigned seed = 1; seed <= 20; ++seed) {
        const Profile rerun = profileOf({.seed = seed, .machine = 0.85 + 0.015 * seed});
        EXPECT_EQ(verdictOf(rerun, baseline), TimeVerdict::Same) << seed;
        EXPECT_THAT(flaggedNodes(rerun, baseline), ElementsAre()) << seed;
    }
}

TEST(Baseline, FifteenPercentAreFoundEvenWhereAFasterMachineHidesThem) {
    const Baseline baseline = baselineOf(profileOf({}));
    for (const double machine : {0.85, 1.0, 1.4}) {
        const Profile slower = profileOf({.seed = 1, .machine = machine, .model = 1.15});
        EXPECT_EQ(verdictOf(slower, baseline), TimeVerdict::Slower) << machine;
        EXPECT_EQ(flaggedNodes(slower, baseline).size(), sineCount) << machine;
        EXPECT_EQ(verdictOf(profileOf({.seed = 2, .machine = machine, .model = 0.85}), baseline), TimeVerdict::Faster);
        EXPECT_THAT(flaggedNodes(profileOf({.seed = 3, .machine = machine, .node = 1.15}), baseline),
                    ElementsAre("n3"));
    }
}

TEST(Baseline, ABusyMachineGivesNoVerdict) {
    // Waiting for cores slows a model of many kernels far more than it slows the reference job.
    const Profile quiet = profileOf({});
    const Profile busy = profileOf({.seed = 1, .machine = 2, .model = 2, .waiting = 1});
    EXPECT_EQ(verdictOf(busy, baselineOf(quiet)), TimeVerdict::Unclear);
    EXPECT_EQ(verdictOf(quiet, baselineOf(busy)), TimeVerdict::Unclear);
    EXPECT_THAT(flaggedNodes(busy, baselineOf(quiet)), ElementsAre());
    EXPECT_THAT(changeSummary(busy, baselineOf(quiet)), Contains(HasSubstr("cannot tell. Profile again when")));
}

TEST(Baseline, WithNoReferenceOnlyAnUnevenChangeIsTheModels) {
    Baseline older = baselineOf(profileOf({}));
    older.machine = {};
    EXPECT_EQ(verdictOf(profileOf({.machine = 1.5}), older), TimeVerdict::Unclear);
    const Profile uneven = profileOf({.machine = 1.2, .node = 6});
    EXPECT_EQ(verdictOf(uneven, older), TimeVerdict::Slower);
    EXPECT_THAT(flaggedNodes(uneven, older), ElementsAre("n3"));
}

TEST(Timeline, IsOfTheRunNearestToTheMedianOrSaysWhyItIsFarOff) {
    const auto profileWithRuns = [](const std::vector<double>& durations) {
        RuntimeEvents events{.kernels = {{"0", "Sin", "CPU"}}};
        for (const double duration : durations)
            events.runs.push_back({duration, {{0, 0, duration, duration}}});
        Profile profile{
            .model = sineChain(), .machine = {.profiledWaiting = 1}, .latency = Latency::of({{2.7, 2.8, 2.9}})};
        attribute(events, profile);
        return profile;
    };
    const auto explanation = Contains(HasSubstr("The timeline's run took"));
    const Profile mixed = profileWithRuns({20, 21, 3, 19, 2});
    EXPECT_EQ(mixed.timeline.duration, 3);
    EXPECT_THAT(summaryOf(mixed, nullptr), ::testing::Not(explanation));
    EXPECT_THAT(summaryOf(profileWithRuns({20, 21}), nullptr), explanation);
}

TEST(RoundPlan, PutsTheRunsOfASlowModelIntoFewerRounds) {
    const auto runsByRound = [](int repeats, double secondsEach) {
        std::vector<int> runs;
        for (RoundPlan plan(sineChain(), {.repeats = repeats}); !plan.isDone(); plan.finishRound(secondsEach))
            runs.push_back(plan.timedRepeats().maxRuns);
        return runs;
    };
    EXPECT_THAT(runsByRound(7, 1), ElementsAre(7));
    EXPECT_THAT(runsByRound(20, 1), ElementsAre(2, 3, 2, 3, 2, 3, 2, 3));
    EXPECT_THAT(runsByRound(16, 100), ElementsAre(2, 14));
}

TEST(RoundPlan, GoesOnWhileRoundsDisagreeOnAQuietMachine) {
    const auto roundsMade = [](int repeats, double disagreement, double waiting) {
        std::vector<TimedRound> rounds;
        RoundPlan plan(sineChain(), {.repeats = repeats});
        while (!plan.isDone()) {
            const double error = disagreement * (static_cast<double>(rounds.size() % 4) - 1.5);
            rounds.push_back({{10 * (1 + error)}, 1, waiting});
            plan.finishRound(2);
            if (plan.isDone() && RoundsSummary(rounds).needsMoreRounds())
                plan.addRoundIfAllowed();
        }
        return rounds.size();
    };
    EXPECT_EQ(roundsMade(0, 0.001, 0), 8);
    EXPECT_EQ(roundsMade(0, 0.1, 0), 12);
    EXPECT_EQ(roundsMade(0, 0.1, 1), 8);
    EXPECT_EQ(roundsMade(50, 0.1, 0), 8);
}

} // namespace
} // namespace graft::testing
