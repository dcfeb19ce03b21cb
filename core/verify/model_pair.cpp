#include "core/verify/model_pair.h"

#include "core/base/text.h"
#include "core/infer/summary.h"
#include "core/model/naming.h"
#include "core/runtime/runtime.h"
#include "core/samples/generated_inputs.h"
#include "core/trial/divergence.h"
#include "core/verify/batch_samples.h"
#include "core/verify/changed_region.h"
#include "core/verify/trial_cases.h"
#include "core/verify/verdicts.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Why `work` failed, or nothing.
std::string failureOf(const std::function<void()>& work) {
    try {
        work();
        return {};
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        return error.what();
    }
}

Verification broken(std::string text) {
    return {.result = Verification::Result::Failed, .text = std::move(text), .isBroken = true};
}

class ModelPair {
public:
    ModelPair(std::span<const Model> models, const PairRules& rules, const TrialInputs& inputs, Runtime& runtime,
              const Progress& progress)
        : m_old(models.front()),
          m_new(models.back()),
          m_rules(rules),
          m_inputs(inputs),
          m_ports(models, rules.setsBatch),
          m_oldShapes(m_old, {}, {progress.stop}),
          m_newShapes(m_new, {}, {progress.stop}),
          m_tolerance(rules.tolerance.between(m_old, m_oldShapes, m_new, m_newShapes)),
          m_noise(m_ports.batchAxes.empty() ? Noise::Seeded : Noise::Still),
          m_before(m_old, m_oldShapes, runtime, progress, m_noise),
          m_after(m_new, m_newShapes, runtime, progress, m_noise) {}

    Verification verify() {
        if (!m_rules.compares || !m_ports.inputsFit || m_ports.outputs.empty())
            return verifyThatItRuns();
        if (std::optional<Verification> local = verifyChangedRegion())
            return *local;

        std::vector<TrialCase> cases;
        const std::string cause = failureOf([&] { cases = makeTrialCases(m_before, m_after, m_ports, m_inputs); });
        if (!cause.empty() && m_rules.isStrict && failureOf([this] { runAtNewSizes(); }).empty())
            return {Result::Runs, "The result runs. It was not compared, since the model did not run before."};
        if (!cause.empty())
            return {Result::Untested, "The model did not run before the edit. " + cause};

        if (m_rules.triesLargeInputs && !m_rules.tolerance.absolute)
            if (std::optional<TrialCase> large = withLargeInputs(m_before, m_ports, cases.back()))
                cases.push_back(std::move(*large));
        // All runs of one session come together, so that it is loaded once.
        for (const bool optimise : {false, true})
            for (const TrialCase& trial : cases)
                if (std::optional<Verification> failure = optimise ? failureAsSaved(trial) : failureAsCopy(trial))
                    return withSizes(std::move(*failure), trial);
        if (const std::string refusal = newRefusalOfChecker(); !refusal.empty())
            return broken(refusal);
        if (const std::string failure = opensSizes() ? failureOf([this] { runAtNewSizes(); }) : ""; !failure.empty())
            return broken("The result does not run at other sizes. " + failure);
        if (m_comparedElements == 0)
            return {Result::Untested,
                    "The outputs were empty or NaN before the edit, so there was nothing to compare."};
        return {Result::Passed, agreementText(cases)};
    }

private:
    using Result = Verification::Result;

    bool opensSizes() const { return !m_ports.opened.empty(); }

    /// "on made-up inputs at N=1 and at N=2".
    std::string trialsText(const std::vector<ValueData>& trials) const {
        std::vector<std::string> sizes;
        for (const ValueData& inputs : trials)
            if (const std::string text = sizesText(sizesIn(m_new, inputs)); !std::ranges::contains(sizes, text))
                sizes.push_back(text);
        const std::string source = m_inputs.fitting(m_old).empty() ? "made-up inputs" : "the given inputs";
        return formatted("on {} at {}", source,
                         sizes.front().empty() ? "the model's fixed sizes" : joined(sizes, " and at "));
    }

    std::string agreementText(const std::vector<TrialCase>& cases) const {
        const std::vector<ValueData> trials(std::from_range, cases | std::views::transform(&TrialCase::inputs));
        std::string text = formatted(
            "The outputs agree, {} of them, {}, with optimization {}.",
            m_ports.outputs.size() == modelOutputs(m_new).size() ? "all" : std::to_string(m_ports.outputs.size()),
            trialsText(trials), m_after.canLoadWhole() ? "off and on" : "off");
        if (cases.back().batch > 0)
            text += formatted(" Each sample of a batch of {} equals its own run.", cases.back().batch);
        if (opensSizes())
            text += " The result also runs at other sizes.";
        if (hasNarrowFloats(m_new, m_newShapes))
            text += " Float16 was rounded after every node.";
        if (m_magnifier)
            text += formatted(" The model magnifies rounding, first at {}, so there the comparison went on from the "
                              "earlier result.",
                              describe(m_new, m_magnifier));
        return text;
    }

    Verification withSizes(Verification failure, const TrialCase& trial) const {
        if (const DimValues sizes = sizesIn(m_new, trial.inputs); !sizes.empty())
            failure.text += formatted(" The sizes were {}.", sizesText(sizes));
        return failure;
    }

    /// Throws unless the later model runs on each set of inputs that is made for it.
    std::vector<ValueData> runAtNewSizes() {
        const std::vector<ValueId> outputs = modelOutputs(m_new);
        const auto run = [&](const ValueData& inputs) { return m_after.run(inputs, outputs); };
        TrialInputs inputs{.dims = m_inputs.dims, .seed = m_inputs.seed};
        std::vector<ValueData> trials;
        try {
            trials = findTrials(m_new, m_newShapes, inputs, run);
        } catch (const RunError&) {
            if (!opensSizes())
                throw;
            // Made-up sizes are small, and may leave nothing of a map. Twice the old ones do not.
            for (const auto& [name, old] : m_ports.opened)
                inputs.dims.try_emplace(name, 2 * old);
            trials = findTrials(m_new, m_newShapes, inputs, run);
        }
        if (m_after.canLoadWhole() && newFailureAsSaved(trials.front()))
            m_after.runAsSaved(trials.front());
        return trials;
    }

    Verification verifyThatItRuns() {
        std::vector<ValueData> trials;
        const std::string cause = failureOf([&] { trials = runAtNewSizes(); });
        if (cause.empty()) {
            if (const std::string refusal = newRefusalOfChecker(); !refusal.empty())
                return broken(refusal);
            return {Result::Runs,
                    formatted("The result runs {}, with optimization {}. It takes or gives something new, so nothing "
                              "was compared.",
                              trialsText(trials), m_after.canLoadWhole() ? "off and on" : "off")};
        }
        const auto run = [this](const ValueData& inputs) { return m_before.run(inputs, modelOutputs(m_old)); };
        if (!failureOf([&] { findTrials(m_old, m_oldShapes, m_inputs, run); }).empty())
            return {Result::Untested, "The model does not run, before the edits or after. " + cause};
        return broken("The result does not run. " + cause);
    }

    /// Spares a large model the nodes that are as they were. None if the whole model must be run.
    std::optional<Verification> verifyChangedRegion() {
        const bool isLarge = isLargeModel(m_old, summarise(m_old).weightBytes);
        const bool keepsHeader = m_old.root().proto == m_new.root().proto && m_ports.pinned.empty();
        if (m_rules.isStrict || !m_ports.batchAxes.empty() || opensSizes() || (!isLarge && !keepsHeader))
            return std::nullopt;
        ChangedRegion region;
        if (!failureOf([&] { region = changedRegion(m_old, m_new); }).empty())
            return std::nullopt;
        if (region.outputs.empty())
            return Verification{Result::Passed, "No node or weight that the outputs depend on has changed."};
        constexpr std::size_t largestShare = 4;
        const bool isSmallPart = region.nodes.size() * largestShare < m_new.nodeCount();
        const auto wasComputed = [this](ValueId id) { return m_old.has(id) && m_old.isDefined(id); };
        if (!isLarge || !isSmallPart || !std::ranges::all_of(region.outputs, wasComputed))
            return std::nullopt;

        PortChanges ports = m_ports;
        ports.wanted = region.inputs;
        ports.wanted.append_range(region.outputs);
        std::vector<ValueData> trials;
        const std::string failure = failureOf([&] {
            for (const TrialCase& trial : makeTrialCases(m_before, m_after, ports, m_inputs)) {
                requireSameResults(region, trial.inputs);
                trials.push_back(trial.inputs);
            }
        });
        if (!failure.empty())
            return std::nullopt;
        return Verification{Result::Passed,
                            formatted("What the {} that changed compute is as it was, {}. The others are untouched.",
                                      counted(region.nodes.size(), "node"), trialsText(trials))};
    }

    void requireSameResults(const ChangedRegion& region, const ValueData& earlier) {
        ValueData known = earlier;
        for (const ValueId id : region.outputs)
            known.erase(id);
        const ValueData results = m_after.run(std::move(known), region.outputs);
        // An inner value may be small and still matter, so no absolute error is allowed for.
        Tolerance relative = m_tolerance;
        relative.absolute = 0;
        for (const ValueId id : region.outputs)
            if (const std::string text = differenceOf(earlier.at(id), results.at(id), relative); !text.empty())
                throw Error(text);
    }

    /// Says how an output differs from what the runs of the earlier model gave. Empty if none does.
    std::string differenceIn(const ValueData& results, std::span<const ValueData> before, std::int64_t batch) {
        for (const auto& [id, old] : m_ports.outputs) {
            const Datum& got = results.at(id);
            std::vector<Datum> runs;
            for (const ValueData& run : before)
                runs.push_back(run.at(old));
            Datum expected = runs.front();
            const auto isLikeFirst = [&expected](const Datum& run) { return describe(run) == describe(expected); };
            const auto isFirst = [&](const Datum& run) { return differenceOf(expected, run, m_tolerance).empty(); };
            const std::optional<std::size_t> axis = sampleAxis(expected, m_ports.oldBatch, got, batch);
            if (batch > 0 && axis && std::ranges::all_of(runs, isLikeFirst))
                expected = regrouped(runs, *axis, m_ports.oldBatch, batch);
            else if (batch > 0 && m_ports.oldBatch > 1 && isLikeFirst(got) && batch != m_ports.oldBatch)
                continue; // It summed up a batch before too, as a loss does.
            else if (!std::ranges::all_of(runs, isFirst))
                return formatted("The output \"{}\" does not hold a result for each sample.", m_new.value(id).name);

            const Discrepancy found = discrepancyOf(expected, got, m_tolerance, m_after.progress());
            m_comparedElements += found.compared;
            if (found.isBeyondTolerance || expected.tensor.type != got.tensor.type)
                return formatted("The output \"{}\" {}.", m_new.value(id).name,
                                 differenceOf(expected, got, m_tolerance));
        }
        return {};
    }

    std::optional<Verification> failureAsCopy(const TrialCase& trial) {
        ValueData inputs;
        for (const ValueId id : requiredInputs(m_new))
            inputs[id] = trial.inputs.at(id);
        ValueData results;
        if (const std::string cause = failureOf([&] { results = m_after.run(inputs, modelOutputs(m_new)); });
            !cause.empty())
            return broken("The result does not run. " + cause);
        std::string text = differenceIn(results, trial.before, trial.batch);
        if (text.empty())
            return std::nullopt;

        const Divergence divergence = searchDivergence(trial, inputs);
        const bool hasOwnTolerance = m_rules.tolerance.absolute || m_rules.tolerance.relative;
        if (divergence.outputsAgree && !divergence.magnifiers.empty() && !hasOwnTolerance) {
            m_magnifier = divergence.magnifiers.front();
            return std::nullopt;
        }
        if (divergence.node && m_new.has(divergence.node))
            text += formatted(" The first node that differs is {}: \"{}\" {}.", describe(m_new, divergence.node),
                              m_new.value(divergence.value).name, differenceText(divergence.found));
        return Verification{Result::Failed, text};
    }

    ValueData inputsOfEarlier(const ValueData& run) const {
        ValueData inputs = run;
        std::erase_if(inputs,
                      [this](const auto& entry) { return !m_old.has(entry.first) || !m_old.isInput(entry.first); });
        return inputs;
    }

    Divergence searchDivergence(const TrialCase& trial, const ValueData& inputs) {
        if (trial.batch > 0 && m_ports.oldBatch > 1)
            return {};
        DivergenceSearch search{inputsOfEarlier(trial.before.back()), inputs, m_ports.outputs, m_tolerance};
        if (trial.batch > 0)
            search.sampleOf = [&](const Datum& batch, const Datum& expected) {
                return innerSample(batch, std::ssize(trial.before) - 1, trial.batch, expected, m_tolerance);
            };
        return findDivergence(m_before, m_after, search);
    }

    /// Whether the later model fails as it would be saved, where the earlier does not.
    bool newFailureAsSaved(const ValueData& inputs) {
        if (failureOf([&] { m_after.runAsSaved(inputs); }).empty())
            return false;
        const auto run = [this](const ValueData& earlier) { return m_before.runAsSaved(earlier); };
        return failureOf([&] { findTrials(m_old, m_oldShapes, m_inputs, run); }).empty();
    }

    std::optional<Verification> failureAsSaved(const TrialCase& trial) {
        if (!m_after.canLoadWhole())
            return std::nullopt;
        ValueData results;
        if (const std::string cause = failureOf([&] { results = m_after.runAsSaved(trial.inputs); }); !cause.empty()) {
            if (!newFailureAsSaved(trial.inputs))
                return std::nullopt;
            return broken("With optimization on, the result does not run. " + cause);
        }
        const std::string text = differenceIn(results, trial.before, trial.batch);
        if (text.empty() || m_magnifier || optimisationChangesEarlier(trial))
            return std::nullopt;
        return Verification{Result::Failed, text + " That is so only with the runtime's optimization on."};
    }

    /// Optimisation alone changes the outputs of some models, quantised ones above all. That is no fault of an edit.
    bool optimisationChangesEarlier(const TrialCase& trial) {
        const std::vector<ValueId> outputs = modelOutputs(m_old);
        for (const ValueData& run : trial.before) {
            const ValueData plain = m_before.run(inputsOfEarlier(run), outputs);
            ValueData optimised;
            if (!failureOf([&] { optimised = m_before.runAsSaved(inputsOfEarlier(run)); }).empty())
                return true;
            for (const ValueId id : outputs)
                if (!differenceOf(plain.at(id), optimised.at(id), m_tolerance).empty())
                    return true;
        }
        return false;
    }

    /// Empty unless ONNX's checker takes the earlier model and not the later.
    std::string newRefusalOfChecker() const {
        const auto refusalOf = [this](const Model& model, const Shapes& shapes) {
            Runtime& runtime = m_after.runtime();
            RunCopier copier(model, shapes, runtime.scratch());
            return failureOf([&] { runtime.check(copier.wholeModel(), m_after.progress()); });
        };
        const std::string refusal = m_after.canLoadWhole() ? refusalOf(m_new, m_newShapes) : "";
        if (refusal.empty() || !refusalOf(m_old, m_oldShapes).empty())
            return {};
        return formatted("ONNX's checker refuses the result. {}", trimmed(refusal));
    }

    const Model& m_old;
    const Model& m_new;
    const PairRules& m_rules;
    const TrialInputs& m_inputs;
    PortChanges m_ports;
    Shapes m_oldShapes;
    Shapes m_newShapes;
    Tolerance m_tolerance;
    Noise m_noise;
    TrialRunner m_before;
    TrialRunner m_after;
    std::uint64_t m_comparedElements = 0;
    /// The first node at which a difference was put down to rounding.
    NodeId m_magnifier;
};

} // namespace

Verification verifyPair(std::span<const Model> models, const PairRules& rules, const TrialInputs& inputs,
                        Runtime& runtime, const Progress& progress) {
    return ModelPair(models, rules, inputs, runtime, progress).verify();
}

} // namespace graft
