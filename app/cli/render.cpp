#include "app/cli/subcommands.h"
#include "core/check/problems.h"
#include "core/io/open.h"
#include "core/model/naming.h"
#include "ui/scene/picture_export.h"

namespace graft::cli {

ExitCode render(const Arguments& arguments) {
    const Model model = openModel(arguments.model).model;
    const Shapes shapes(model);
    const Scene scene(model, shapes, arguments.graph.empty() ? model.main() : findGraph(model, arguments.graph),
                      {.allFolded = arguments.expand ? std::optional(false) : std::nullopt,
                       .hidesShapeArithmetic = arguments.hideShapeArithmetic});
    const Marks marks = Marks::ofProblems(model, findProblems(model, shapes), scene.lens());
    const double scale = exportPicture(scene, shapes, marks, arguments.theme == "dark" ? Theme::dark() : Theme::light(),
                                       arguments.output);
    if (scale < 0.5)
        printMessage(formatted("note: the graph is too large for an image at full size, and was drawn at {:.0f}%. SVG "
                               "and PDF keep the text.",
                               scale * 100));
    return Fine;
}

} // namespace graft::cli
