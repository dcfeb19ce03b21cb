#include "core/infer/symbols.h"
#include "ui/profile/profile_commands.h"
#include "ui/report/report_dialogs.h"
#include "ui/window/menus/menus.h"

#include <QActionGroup>

namespace graft {
namespace {

const Engine& engineOf(Workspace& workspace) {
    return workspace.runSetup().settings().runtime.engine;
}

bool hasProfile(Workspace& workspace) {
    return workspace.profiling().profile() != nullptr;
}

void addEngines(ActionSet& actions, QMenu& menu) {
    constexpr std::array specs{
        std::pair("Run on ONNX &Runtime", "Use the runtime's own kernels throughout"),
        std::pair("Run on one&DNN", "Use oneDNN for convolutions, matrix products, pools and norms"),
        std::pair("Run on oneDNN in &bfloat16", "The same in bfloat16, where the CPU has it")};
    auto* group = new QActionGroup(&actions);
    for (const auto& [index, spec] : std::views::enumerate(specs)) {
        const auto kind = static_cast<Engine::Kind>(index);
        QAction* action = actions.add(menu, {spec.first, {}, spec.second},
                                      [kind](Workspace& workspace) { chooseEngine(workspace, kind); });
        group->addAction(action)->setCheckable(true);
    }
    actions.onUpdate([group](Workspace* workspace) {
        const Engine::Kind current = workspace ? engineOf(*workspace).kind : Engine::Kind::Ort;
        group->actions().at(std::to_underlying(current))->setChecked(true);
    });

    menu.addSeparator();
    actions.add(
        menu,
        {"Use oneDNN for the &selected nodes", {}, "Leave all other nodes on ONNX Runtime", edits::hasSelectedNodes},
        [](Workspace& workspace) { confineEngine(workspace, workspace.selectedNodes()); });
    const auto isConfined = [](Workspace& workspace) { return !engineOf(workspace).nodes.empty(); };
    actions.add(menu, {"Use oneDNN for the &whole model", {}, "For each node that it has a kernel for", isConfined},
                [](Workspace& workspace) { confineEngine(workspace, {}); });
}

} // namespace

void addProfileMenu(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    const auto addDialog = [&](const ActionSpec& spec, void (*ask)(Workspace&, QWidget*)) {
        actions.add(menu, spec, [ask](Canvas& canvas) { ask(canvas.workspace(), canvas.window()); });
    };
    actions.add(
        menu,
        {"&Profile", {Qt::Key_F8}, "Measure the latency, and the time of each node, of the model as it is edited"},
        [](Workspace& workspace) {
            finishTyping();
            workspace.profiling().start();
        });
    actions.add(menu,
                {"&Keep the profile", {{"Shift+F8"}}, "Show what later profiles change from this one", hasProfile},
                [](Workspace& workspace) { workspace.profiling().keep(); });
    actions.add(menu,
                {"P&lace the nodes", {}, "Show which nodes the toolbar's provider takes, and why others fall back"},
                [](Workspace& workspace) { workspace.placing().start(); });
    const auto hasNamedSizes = [](Workspace& workspace) { return !inputSymbols(workspace.model()).empty(); };
    addDialog(
        {"&Sweep a dimension…", {}, "Plot latency and throughput against a size, such as the batch", hasNamedSizes},
        askToSweep);
    addEngines(actions, *menu.addMenu("&Engine"));

    menu.addSeparator();
    const auto hasOptimised = [](Workspace& workspace) {
        return hasProfile(workspace) && workspace.profiling().profile()->optimised;
    };
    addDialog(
        {"Open the &optimized graph", {}, "Show the model as the runtime ran it, in a tab of its own", hasOptimised},
        openOptimised);
    addDialog(
        {"Export a profile &report…", {}, "Write the graph, the plots and the table as one HTML page", hasProfile},
        exportProfileReport);
    addDialog({"E&xport the profile…", {}, "Write it as JSON or CSV", hasProfile}, exportProfile);
    addDialog({"Export the &trace…", {}, "Write the timeline as a Chrome trace, which Perfetto opens", hasProfile},
              exportTrace);
    addDialog({"&Import a profile…", {}, "Show a profile that ONNX Runtime wrote elsewhere on this graph"},
              chooseAndImportProfile);
}

} // namespace graft
