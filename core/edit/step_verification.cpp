#include "core/edit/step_verification.h"

#include "core/base/text.h"
#include "core/infer/symbols.h"
#include "core/runtime/runtime.h"
#include "core/verify/model_pair.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

using Result = Verification::Result;

bool changesInputs(const Model& before, const Model& after) {
    const auto typesOf = [](const Model& model) {
        std::map<ValueId, std::string> types;
        for (const ValueId id : requiredInputs(model))
            types[id] = model.value(id).declared ? model.value(id).declared->type().SerializeAsString() : "";
        return types;
    };
    return typesOf(before) != typesOf(after);
}

/// Cuts a row of steps into runs that can be verified as one, and finds the step that is at fault. Model `k` is the one
/// before step `k`.
class StepVerifier {
public:
    StepVerifier(const Model& last, std::vector<Editor::Step> steps, const RuntimeFactory& runtimes,
                 const VerifyOptions& options, const Progress& progress)
        : m_steps(std::move(steps)),
          m_models(m_steps.size() + 1, last),
          m_options(options),
          m_progress(progress),
          m_runtime(runtimes()) {
        for (std::size_t k = m_steps.size(); k-- > 0;) {
            m_models[k] = m_models[k + 1];
            m_steps[k].edit.toggle(m_models[k]);
        }
        if (options.inputs)
            m_inputs = options.inputs(m_models.front());
    }

    Verification verify() {
        if (m_steps.empty())
            return verifyRun(0, 0);
        std::size_t from = 0;
        for (std::size_t to = 1; to <= m_steps.size(); ++to) {
            if (!isChecked(to - 1)) {
                from = to;
                continue;
            }
            const bool isLastChecked = to == m_steps.size() || !isChecked(to);
            if (!isLastChecked && !standsAlone(to - 1) && !standsAlone(to))
                continue;
            Verification result = verifyRun(from, to);
            // The next step may mend it, as when two inputs get their sizes one after the other.
            if (result.isBroken && !isLastChecked)
                continue;
            if (result.isBroken && to < m_steps.size() && runsInTheEnd())
                result = {Result::Untested,
                          formatted("The model did not run until an edit after \"{}\".", m_steps[to - 1].line)};
            if (result.result == Result::Failed)
                return withStepAtFault(std::move(result), from, to);
            if (result.result == Result::Untested && m_options.isStrict && !isLastChecked)
                continue;
            m_results.push_back(std::move(result));
            from = to;
        }
        return summary();
    }

private:
    bool isChecked(std::size_t step) const { return m_options.isStrict || keepsOutputs(m_steps[step].outputs); }

    /// Such a step is held to something else than its neighbours are.
    bool standsAlone(std::size_t step) const {
        const Outputs outputs = m_steps[step].outputs;
        return (outputs != Outputs::Kept && outputs != Outputs::KeptByClaim && outputs != Outputs::MayChange) ||
               changesInputs(m_models[step], m_models[step + 1]);
    }

    Verification verifyRun(std::size_t from, std::size_t to) {
        const auto steps = std::span(m_steps).subspan(from, to - from);
        const PairRules rules{
            .compares = !std::ranges::contains(steps, Outputs::New, &Editor::Step::outputs),
            .setsBatch = std::ranges::contains(steps, Outputs::KeptForEachSample, &Editor::Step::outputs),
            .triesLargeInputs = std::ranges::contains(steps, Outputs::KeptByClaim, &Editor::Step::outputs),
            .isStrict = m_options.isStrict,
            .tolerance = m_options.tolerance};
        return verifyPair(std::span(m_models).subspan(from, to - from + 1), rules, m_inputs, *m_runtime, m_progress);
    }

    bool runsInTheEnd() {
        const Verification result =
            verifyPair(std::span(m_models).last(1), {.compares = false}, m_inputs, *m_runtime, m_progress);
        return result.result == Result::Runs;
    }

    /// Finds the step after which it first fails, by halves.
    Verification withStepAtFault(Verification failure, std::size_t from, std::size_t to) {
        for (std::size_t good = from; to - good > 1;) {
            const std::size_t middle = (good + to) / 2;
            Verification half = verifyRun(from, middle);
            if (half.result != Result::Failed || (half.isBroken && !failure.isBroken)) {
                good = middle;
            } else {
                to = middle;
                failure = std::move(half);
            }
        }
        failure.serial = m_steps[to - 1].serial;
        failure.line = m_steps[to - 1].line;
        return failure;
    }

    /// The weakest of the results, with what each says.
    Verification summary() const {
        Verification all;
        for (const Result weaker : {Result::Runs, Result::Untested})
            if (std::ranges::contains(m_results, weaker, &Verification::result))
                all.result = weaker;
        std::vector<std::string> texts;
        for (const Verification& each : m_results)
            if (!std::ranges::contains(texts, each.text))
                texts.push_back(each.text);
        all.text = joined(texts, " ");
        std::set<std::string> unchecked;
        for (std::size_t step = 0; step < m_steps.size(); ++step)
            if (!isChecked(step))
                unchecked.insert(m_steps[step].line.substr(0, m_steps[step].line.find(' ')));
        if (all.result == Result::Passed && !all.text.empty() && !unchecked.empty())
            all.text += formatted(" That leaves out {}, which may change the outputs.", joined(unchecked, ", "));
        return all;
    }

    std::vector<Editor::Step> m_steps;
    std::vector<Model> m_models;
    const VerifyOptions& m_options;
    const Progress& m_progress;
    TrialInputs m_inputs;
    std::unique_ptr<Runtime> m_runtime;
    std::vector<Verification> m_results;
};

} // namespace

std::function<Verification(const Progress&)> verificationOf(const Editor& editor, std::size_t first,
                                                            VerifyOptions options) {
    auto applied = std::span(editor.steps()).first(editor.appliedSteps()).subspan(first) |
                   std::views::filter([](const Editor::Step& step) { return !step.changeView; });
    if (!options.isStrict && std::ranges::none_of(applied, keepsOutputs, &Editor::Step::outputs))
        return [](const Progress&) { return Verification(); };
    return [model = editor.model(), runtimes = editor.runtimes(), steps = std::ranges::to<std::vector>(applied),
            options = std::move(options)](const Progress& progress) {
        return StepVerifier(model, steps, runtimes, options, progress).verify();
    };
}

} // namespace graft
