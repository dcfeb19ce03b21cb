// The part of Actions that profiles, and chooses the engine.

#include "ui/profile/profile_commands.h"
#include "ui/window/actions.h"
#include "ui/window/model_tabs.h"

#include <QActionGroup>
#include <QMainWindow>
#include <QMenuBar>

namespace graft {

void Actions::addProfileMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Profile");
    const auto addCommand = [&](const Spec& spec, void (*command)(Workspace&, QWidget*),
                                const Condition& condition = {}) {
        addOnModel(menu, spec, [command](Canvas& canvas) { command(canvas.workspace(), canvas.window()); }, condition);
    };
    const Condition hasProfile = [](Workspace& workspace) { return workspace.profiling().profile() != nullptr; };
    addOnModel(
        menu,
        {"&Profile", {Qt::Key_F8}, "Measure the latency, and the time of each node, of the model as it is edited"},
        [](Canvas& canvas) {
            finishTyping();
            canvas.workspace().profiling().start();
        });
    addOnModel(
        menu, {"&Keep the profile", {{"Shift+F8"}}, "Show what later profiles change from this one"},
        [](Canvas& canvas) { canvas.workspace().profiling().keep(); }, hasProfile);
    addCommand({"&Sweep a dimension…", {}, "Plot latency and throughput against a size, such as the batch"}, askToSweep,
               [](Workspace& workspace) { return !inputSymbols(workspace.model()).empty(); });
    addEngineMenu(*menu.addMenu("&Engine"));
    menu.addSeparator();
    addCommand({"Open the &optimised graph", {}, "Show the model as the runtime ran it, in a tab of its own"},
               openOptimised, [](Workspace& workspace) {
                   return workspace.profiling().profile() && workspace.profiling().profile()->optimised;
               });
    addCommand({"E&xport the profile…", {}, "Write it as JSON or CSV"}, exportProfile, hasProfile);
    addCommand({"Export the &trace…", {}, "Write the timeline as a Chrome trace, which Perfetto opens"}, exportTrace,
               hasProfile);
    addCommand({"&Import a profile…", {}, "Show a profile that ONNX Runtime wrote elsewhere on this graph"},
               chooseAndImportProfile);
}

void Actions::addEngineMenu(QMenu& menu) {
    constexpr std::array specs{
        std::pair("Run on ONNX &Runtime", "Use the runtime's own kernels throughout"),
        std::pair("Run on one&DNN", "Use oneDNN for convolutions, matrix products, pools and norms"),
        std::pair("Run on oneDNN in &bfloat16", "The same in bfloat16, where the CPU has it")};
    auto* group = new QActionGroup(this);
    for (const auto& [index, spec] : std::views::enumerate(specs)) {
        const auto kind = static_cast<Engine::Kind>(index);
        m_engines.append(group->addAction(addOnModel(
            menu, {spec.first, {}, spec.second}, [kind](Canvas& canvas) { chooseEngine(canvas.workspace(), kind); })));
        m_engines.back()->setCheckable(true);
    }
    menu.addSeparator();
    addOnModel(
        menu, {"Use oneDNN for the &selected nodes", {}, "Leave all other nodes on ONNX Runtime"},
        [](Canvas& canvas) { confineEngine(canvas.workspace(), canvas.workspace().selectedNodes()); },
        [](Workspace& workspace) {
            return std::ranges::any_of(workspace.selection().boxes, [](BoxKey key) { return !key.value(); });
        });
    addOnModel(
        menu, {"Use oneDNN for the &whole model", {}, "For each node that it has a kernel for"},
        [](Canvas& canvas) { confineEngine(canvas.workspace(), {}); },
        [](Workspace& workspace) { return !workspace.run().settings().runtime.engine.nodes.empty(); });
}

void Actions::updateEngineStates() {
    m_engines[canvas() ? std::to_underlying(canvas()->workspace().run().settings().runtime.engine.kind) : 0]
        ->setChecked(true);
}

} // namespace graft
