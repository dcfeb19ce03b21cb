#include "core/jobs/edit_job.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/check/problems.h"
#include "core/edit/recipe.h"
#include "core/infer/declarations.h"
#include "core/infer/summary.h"
#include "core/io/model_formats.h"
#include "core/runtime/run_session.h"

#include <QJsonDocument>

namespace graft {
namespace {

struct ModelFigures {
    explicit ModelFigures(const Model& model)
        : summary(summarise(model)), inputs(requiredInputs(model).size()), outputs(modelOutputs(model).size()) {}

    Summary summary;
    std::size_t inputs;
    std::size_t outputs;
};

std::string figuresText(const ModelFigures& before, const ModelFigures& after) {
    const auto changeText = [](const std::string& old, const std::string& now) {
        return old == now ? now : old + " → " + now;
    };
    const auto countText = [](std::size_t old, std::size_t now, std::string_view noun) {
        const std::string oldText = counted(old, noun);
        return old == now ? oldText : formatted("{} → {}", oldText.substr(0, oldText.find(' ')), counted(now, noun));
    };
    return formatted("{}, {} of weights, {}, {}", countText(before.summary.nodes, after.summary.nodes, "node"),
                     changeText(byteSize(before.summary.weightBytes), byteSize(after.summary.weightBytes)),
                     countText(before.inputs, after.inputs, "input"),
                     countText(before.outputs, after.outputs, "output"));
}

EditResult applyCommands(Editor& editor, const EditRequest& request, const JobContext& context) {
    EditResult result;
    if (!request.recipe.empty())
        result.notes =
            applyRecipe(editor, request.recipe, context.startStage("Applying " + request.recipe.filename().string()));
    for (const std::string& line : request.commands) {
        try {
            const Words words = splitWords(line);
            const CommandReport report = editor.apply(words, context.startStage(line)).report;
            result.notes.append_range(report.notes);
            if (!report.measurements.empty())
                result.measurements[json(requireCommand(words.front()).name)] =
                    QJsonDocument::fromJson(QByteArray::fromStdString(report.measurements)).object();
        } catch (const Cancelled&) {
            throw;
        } catch (const Error& error) {
            fail("-e \"{}\": {}", line, error.what());
        }
    }
    return result;
}

std::vector<std::string> problemsOfResult(const Model& model, const Shapes& shapes) {
    std::vector<std::string> sentences;
    // Warnings about outputs are of what ONNX's checker refuses.
    for (const Problem& problem : findProblems(model, shapes))
        if (problem.isError() || !model.returnedBy(problem.value).empty())
            sentences.push_back(formatted("{}: {}", subjectOf(model, problem), problem.message));
    return sentences;
}

/// Returns the notes on the save.
std::vector<std::string> saveResult(const Model& model, const std::filesystem::path& output,
                                    const SaveOptions& options) {
    std::vector<std::string> notes;
    if (std::string unused = saveModel(model, output, options).unusedDataFiles; !unused.empty())
        notes.push_back(std::move(unused));
    if (formatByName(output) == ModelFormat::OnnxText && formatByName(options.origin) != ModelFormat::OnnxText)
        notes.emplace_back("Text leaves out the notes and metadata of nodes and values.");
    return notes;
}

} // namespace

QJsonObject EditResult::toJson() const {
    constexpr std::array verdictNames{"passed", "failed", "untested", "runs"};
    const QJsonObject verdict{{"result", verdictNames.at(std::to_underlying(verification.result))},
                              {"text", json(verification.text)},
                              {"command", json(verification.line)}};
    QJsonObject object{{"notes", jsonList(notes)},
                       {"verification", verdict},
                       {"refused", isRefused},
                       {"problems", jsonList(problems)},
                       {"summary", json(figures)}};
    for (const QString& command : measurements.keys())
        object[command] = measurements[command];
    if (changes)
        object["changes"] = changes->toJson()["changes"];
    return object;
}

EditResult runJob(EditRequest request, const JobContext& context) {
    // Read at once, since a file that does not fit is a mistake of the request and no fault of the model.
    const TrialInputs inputs = TrialInputs::read(request.model, request.inputs);
    const ModelFigures before(request.model);
    Editor editor(request.output ? std::move(request.model) : request.model, context.runtimes);
    editor.trialInputs = [&inputs](const Model&) { return TrialInputs(inputs); };
    EditResult result = applyCommands(editor, request, context);

    const bool isStrict = request.verify.value_or(false);
    if (request.verify.value_or(true))
        result.verification = verificationOf(editor, 0, {editor.trialInputs, request.tolerance, isStrict})(
            context.startStage("Verifying"));
    result.isRefused = result.verification.result == Verification::Result::Failed ||
                       (isStrict && result.verification.result == Verification::Result::Untested);
    if (result.isRefused)
        return result;

    const Model edited = withTrueDeclarations(editor.model(), editor.shapes());
    if (request.output)
        result.notes.append_range(
            saveResult(edited, *request.output,
                       {.origin = request.origin, .progress = context.startStage("Saving"), .layout = request.layout}));
    else
        result.changes = runJob(DiffRequest{request.model, edited}, context);
    result.problems = problemsOfResult(editor.model(), editor.shapes());
    result.figures = figuresText(before, ModelFigures(edited));
    return result;
}

} // namespace graft
