#include "app/cli/subcommands.h"
#include "core/check/problems.h"
#include "core/edit/recipe.h"
#include "core/infer/declarations.h"
#include "core/io/open.h"
#include "core/io/save.h"
#include "core/model/text.h"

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

} // namespace

ExitCode edit(const Arguments& arguments) {
    Editor editor(openModel(arguments.model).model);
    std::vector<std::string> notes =
        arguments.recipe.empty() ? std::vector<std::string>() : applyRecipe(editor, arguments.recipe);
    for (const std::string& line : arguments.commands) {
        try {
            notes.append_range(editor.apply(splitWords(line)).report.notes);
        } catch (const Error& error) {
            fail("-e \"{}\": {}", line, error.what());
        }
    }
    saveModel(withTrueDeclarations(editor.model(), editor.shapes()), arguments.output, {.origin = arguments.model});
    for (const std::string& note : notes)
        printMessage("note: " + note);
    warnOfErrors(editor.model(), editor.shapes());
    return Fine;
}

} // namespace graft::cli
