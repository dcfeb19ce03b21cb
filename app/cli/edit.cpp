#include "app/cli/subcommands.h"
#include "core/check/problems.h"
#include "core/document/sample_model.h"
#include "core/edit/recipe.h"
#include "core/infer/declarations.h"
#include "core/io/model_formats.h"
#include "core/io/open.h"
#include "core/io/save.h"
#include "core/model/text.h"
#include "core/rewrite/regions.h"
#include "core/verify/verification.h"

#include <ranges>

namespace graft::cli {
namespace {

/// A model may be saved half mended, so errors in it are told and do not stop the save.
void warnOfErrors(const Model& model, const Shapes& shapes) {
    constexpr std::size_t mostTold = 5;
    std::vector<Problem> errors = findProblems(model, shapes);
    // Warnings about outputs are of what ONNX's checker refuses.
    std::erase_if(errors, [&model](const Problem& problem) {
        return !problem.isError() && model.returnedBy(problem.value).empty();
    });
    for (const Problem& problem : errors | std::views::take(mostTold))
        printMessage(
            formatted("warning: the saved model has a problem. {}: {}", subjectOf(model, problem), problem.message));
    if (errors.size() > mostTold)
        printMessage("warning: there are more, which \"graft check\" lists.");
}

/// Says why, and gives false, if the edits changed what they should keep.
bool verify(const Editor& editor, const VerifyOptions& options) {
    const Verification verification = verificationOf(editor, 0, options)({});
    switch (verification.result) {
    case Verification::Result::Failed:
        printMessage(formatted("{} fails the verification, and nothing was written. {}{}",
                               verification.line.empty() ? "The unchanged model" : "\"" + verification.line + "\"",
                               verification.text, options.isStrict ? "" : " If that is meant, add --no-verify."));
        return false;
    case Verification::Result::Untested:
        if (options.isStrict)
            fail("The edits cannot be verified, and nothing was written. {}", verification.text);
        printMessage("not verified: " + verification.text);
        break;
    case Verification::Result::Runs:
        printMessage("tried: " + verification.text);
        break;
    case Verification::Result::Passed:
        if (!verification.text.empty())
            printMessage("verified: " + verification.text);
        break;
    }
    return true;
}

ExitCode editAndSave(Model model, const Arguments& arguments) {
    // Read at once, since a file that does not fit is a mistake of the call and no fault of the model.
    const TrialInputs inputs = TrialInputs::read(model, inputSpecOf(model, arguments));
    Editor editor(std::move(model));
    editor.trialInputs = [&inputs](const Model&) { return TrialInputs(inputs); };
    std::vector<std::string> notes =
        arguments.recipe.empty() ? std::vector<std::string>() : applyRecipe(editor, arguments.recipe);
    for (const std::string& line : arguments.commands) {
        try {
            notes.append_range(editor.apply(splitWords(line)).report.notes);
        } catch (const Error& error) {
            fail("-e \"{}\": {}", line, error.what());
        }
    }
    for (const std::string& note : notes)
        printMessage("note: " + note);
    const VerifyOptions verifying{
        editor.trialInputs, {arguments.atol, arguments.rtol}, arguments.verify.value_or(false)};
    if (arguments.verify.value_or(true) && !verify(editor, verifying))
        return Found;
    const WeightLayout layout = !arguments.externalData   ? WeightLayout::AsTheyAre
                                : *arguments.externalData ? WeightLayout::DataFile
                                                          : WeightLayout::OneFile;
    const SaveResult saved = saveModel(withTrueDeclarations(editor.model(), editor.shapes()), arguments.output,
                                       {.origin = arguments.model, .layout = layout});
    if (!saved.unusedDataFiles.empty())
        printMessage("note: " + saved.unusedDataFiles);
    if (formatByName(arguments.output) == ModelFormat::OnnxText &&
        formatByName(arguments.model) != ModelFormat::OnnxText)
        printMessage("note: text leaves out the notes and metadata of nodes and values.");
    warnOfErrors(editor.model(), editor.shapes());
    return Fine;
}

} // namespace

ExitCode edit(const Arguments& arguments) {
    return editAndSave(openModel(arguments.model).model, arguments);
}

ExitCode create(const Arguments& arguments) {
    return editAndSave(emptyModel(), arguments);
}

ExitCode sample(const Arguments& arguments) {
    return editAndSave(sampleModel(), arguments);
}

} // namespace graft::cli
