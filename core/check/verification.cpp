#include "core/check/verification.h"

#include "core/check/model_pair.h"
#include "core/model/text.h"
#include "core/run/worker_client.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

using enum Verification::Result;

/// Outputs cannot be compared across such a step together with others.
bool changesInputs(const Model& before, const Model& after) {
    const auto typesOf = [](const Model& model) {
        std::map<ValueId, std::string> types;
        for (const ValueId id : requiredInputs(model))
            types[id] = model.value(id).declared ? model.value(id).declared->type().SerializeAsString() : "";
        return types;
    };
    return typesOf(before) != typesOf(after);
}

Verification verifySteps(const Model& last, std::vector<Editor::Step> steps, const VerifyOptions& options,
                         const Progress& progress) {
    std::vector<Model> models(steps.size() + 1, last);
    for (std::size_t k = steps.size(); k-- > 0;)
        steps[k].edit.toggle(models[k] = models[k + 1]);
    WorkerClient worker;
    const auto verifyFrom = [&](std::size_t from, std::size_t to) {
        const bool compares =
            !std::ranges::contains(std::span(steps).subspan(from, to - from), Outputs::New, &Editor::Step::outputs);
        // Files and sizes were given for the inputs as they were at first.
        const VerifyOptions own =
            changesInputs(models.front(), models[from])
                ? VerifyOptions{{.dims = options.inputs.dims, .seed = options.inputs.seed}, options.tolerance}
                : options;
        return verifyPair(std::span(models).subspan(from, to - from + 1), compares, own, worker, progress);
    };
    const auto standsAlone = [&](std::size_t k) {
        return steps[k].outputs == Outputs::New || changesInputs(models[k], models[k + 1]);
    };

    std::vector<std::string> texts;
    std::size_t from = 0;
    for (std::size_t to = steps.empty() ? 0 : 1; to <= steps.size(); ++to) {
        const bool isLast = to == steps.size();
        if (!isLast && !standsAlone(to - 1) && !standsAlone(to))
            continue;
        Verification result = verifyFrom(from, to);
        if (!isLast && (result.isBroken || result.result == Untested))
            continue;
        if (result.result == Untested)
            return {Untested, result.text};
        if (result.result == Passed) {
            if (!std::ranges::contains(texts, result.text))
                texts.push_back(result.text);
            from = to;
            continue;
        }
        // The step after which it first fails, by halves.
        for (std::size_t good = from; to - good > 1;) {
            const std::size_t middle = (good + to) / 2;
            Verification half = verifyFrom(from, middle);
            if (half.result != Failed || (half.isBroken && !result.isBroken))
                good = middle;
            else
                std::tie(to, result) = std::pair(middle, std::move(half));
        }
        return {Failed, result.text, steps.empty() ? 0 : steps[to - 1].serial, steps.empty() ? "" : steps[to - 1].line,
                result.isBroken};
    }
    return {Passed, joined(texts, " ")};
}

} // namespace

std::function<Verification(const Progress&)> verificationOf(const Editor& editor, std::size_t first,
                                                            VerifyOptions options) {
    std::vector<Editor::Step> steps;
    for (const Editor::Step& step : std::span(editor.steps()).first(editor.appliedSteps()).subspan(first))
        if (!step.changeView)
            steps.push_back(step);
    return [model = editor.model(), steps = std::move(steps), options = std::move(options)](const Progress& progress) {
        return verifySteps(model, steps, options, progress);
    };
}

} // namespace graft
