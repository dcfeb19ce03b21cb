#include "app/cli/options.h"
#include "app/cli/subcommand.h"
#include "core/check/problems.h"
#include "core/model/naming.h"
#include "ui/scene/picture_export.h"

namespace graft::cli {
namespace {

class RenderSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "render", "Draw a model's graph into a file",
                          "  graft render model.onnx -o graph.svg\n  graft render model.onnx -o branch.png --in "
                          "If_0/then_branch --theme dark");
        addModel(command, m_model);
        command.add_option("-o,--output", m_output, "A .svg, .png or .pdf file")->type_name("FILE")->required();
        command.add_flag("--expand", m_expand, "Draw every node, with no group folded");
        command.add_flag("--hide-shape-arithmetic", m_hideShapeArithmetic,
                         "Write the sizes that it gives into the nodes that use them");
        command.add_option("--in", m_graph, "Draw this body or function")->type_name("GRAPH");
        command.add_option("--theme", m_theme, "The colors")
            ->type_name("")
            ->transform(CLI::IsMember({"light", "dark"}, CLI::ignore_case));
        return command;
    }

    ExitCode run(Session& session) override {
        const Model model = session.open(m_model);
        const Shapes shapes(model);
        const Scene scene(model, shapes, m_graph.empty() ? model.main() : findGraph(model, m_graph),
                          {.allFolded = m_expand ? std::optional(false) : std::nullopt,
                           .hidesShapeArithmetic = m_hideShapeArithmetic},
                          session.terminal().start("Drawing"));
        const Marks marks = Marks::ofProblems(model, findProblems(model, shapes), scene.lens());
        const double scale =
            exportPicture({scene, shapes, marks, m_theme == "dark" ? Theme::dark() : Theme::light()}, m_output);
        if (scale < 0.5)
            session.terminal().tell(
                formatted("note: the graph is too large for an image at full size, and was drawn at {:.0f}%. SVG "
                          "and PDF keep the text.",
                          scale * 100));
        return Fine;
    }

    bool paints() const override { return true; }

private:
    std::string m_model;
    std::string m_output;
    std::string m_graph;
    bool m_expand = false;
    bool m_hideShapeArithmetic = false;
    std::string m_theme = "light";
};

} // namespace

std::unique_ptr<Subcommand> renderSubcommand() {
    return std::make_unique<RenderSubcommand>();
}

} // namespace graft::cli
