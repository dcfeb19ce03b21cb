#include "ui/commands/exporting.h"
#include "ui/compare/compare_panel.h"
#include "ui/debug/run_options_dialog.h"
#include "ui/debug/value_actions.h"
#include "ui/report/report_dialogs.h"
#include "ui/window/menus/menus.h"

namespace graft {
namespace {

bool hasValue(Workspace& workspace) {
    return static_cast<bool>(edits::selectedValue(workspace));
}

bool isRunActive(Workspace& workspace) {
    return workspace.run().isActive();
}

/// Whether Run would go on from where the run stands, and not from its start.
bool wouldContinue(const RunController& run) {
    return run.phase() == RunPhase::Paused || (run.phase() == RunPhase::Failed && run.currentNode());
}

void addMoves(ActionSet& actions, QMenu& menu) {
    const auto addMove = [&](const ActionSpec& spec, RunMove move) {
        return actions.add(menu, spec, [move](Workspace& workspace) {
            finishTyping();
            workspace.run().move(move, workspace.selection().node());
        });
    };
    QAction* run = addMove({"&Run", {Qt::Key_F5}, "Run node by node, to a breakpoint or the end"}, RunMove::Continue);
    actions.onUpdate([run](Workspace* workspace) {
        run->setText(workspace && wouldContinue(workspace->run()) ? "&Continue" : "&Run");
    });
    addMove({"Run without &debugging", {{"Ctrl+F5"}}, "Run the whole model in one go, for its outputs"},
            RunMove::Plain);
    const auto isMoving = [](Workspace& workspace) { return workspace.run().isMoving(); };
    actions.add(menu, {"P&ause", {Qt::Key_F6}, "Pause where the run has got", isMoving},
                [](Workspace& workspace) { workspace.run().interrupt(); });
    addMove(
        {"R&estart", {{"Ctrl+Shift+F5"}}, "Go back to the first node, and forget what was overwritten", isRunActive},
        RunMove::Restart);
    actions.add(menu, {"S&top", {{"Shift+F5"}}, "End the run and forget its values", isRunActive},
                [](Workspace& workspace) { workspace.run().stop(); });

    menu.addSeparator();
    const auto isInside = [](Workspace& workspace) { return workspace.run().pause().stack.size() > 1; };
    const auto hasBegun = [](Workspace& workspace) { return static_cast<bool>(workspace.run().currentNode()); };
    addMove({"&Step", {Qt::Key_F10}, "Run the next node or folded group, and show its outputs"}, RunMove::Step);
    addMove({"Step i&nto", {Qt::Key_F11}, "Go into a branch, a loop, a function or a folded group"}, RunMove::StepInto);
    addMove({"Step o&ut", {{"Shift+F11"}}, "Finish this branch, loop or function", isInside}, RunMove::StepOut);
    addMove({"Step &back", {Qt::Key_F7}, "Go to the node before", hasBegun}, RunMove::StepBack);
    addMove({"Run to t&his node",
             {{"Ctrl+F10"}},
             "Run until the selected node is done",
             hasOneNode,
             Reach::WindowAndContextMenu},
            RunMove::RunTo);
}

void addBreakpoints(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    actions.add(menu,
                {"Toggle brea&kpoint",
                 {Qt::Key_F9},
                 "Pause after the selected node",
                 edits::hasSelectedNodes,
                 Reach::WindowAndContextMenu},
                toggleBreakpoints);
    actions.add(menu,
                {"Toggle breakpoint on the op t&ype",
                 {{"Shift+F9"}},
                 "Pause after each node of the selected one's type",
                 hasOneNode},
                [](Workspace& workspace) { toggleOpBreakpoint(workspace, workspace.selection().node()); });
    actions.add(
        menu,
        {"Break on a &condition", {}, "Pause at the first NaN, infinity, float16 overflow or value beyond a bound"},
        [&parts](Workspace&) { parts.workbench.showPanel("Debug"); });
    actions.add(menu, {"Remove a&ll breakpoints", {{"Ctrl+Shift+F9"}}, "On nodes, op types and conditions"},
                [](Workspace& workspace) {
                    workspace.runSetup().changeSettings([](RunSettings& settings) { settings.breakpoints = {}; });
                });
}

void addValueActions(ActionSet& actions, QMenu& menu) {
    actions.add(menu,
                {"&Watch",
                 {Qt::Key_W},
                 "Add the selected value to the watch list, or take it off",
                 hasValue,
                 Reach::ContextMenu},
                [](Workspace& workspace) { toggleWatch(workspace, edits::selectedValue(workspace)); });
    actions.add(
        menu,
        {"&Overwrite the value…", {}, "Give the selected value other elements, for this run", hasValue, Reach::Canvas},
        [](Canvas& canvas) {
            askToOverwrite(canvas.workspace(), edits::selectedValue(canvas.workspace()), canvas.window());
        });
    actions.add(
        menu,
        {"Sa&ve reproducer…", {}, "Write the selected node and its inputs as a small model with test data", hasOneNode},
        [](Canvas& canvas) {
            exportReproducer(canvas.workspace(), canvas.workspace().selection().node(), canvas.window());
        });
}

void addComparisons(ActionSet& actions, QMenu& menu) {
    using enum Comparer::Against;
    const auto addComparison = [&](const ActionSpec& spec, const Comparer::Request& request) {
        actions.add(menu, spec, [request](Canvas& canvas) {
            finishTyping();
            startComparison(canvas.workspace(), request, canvas.window());
        });
    };
    addComparison({"Compare with the &original", {}, "Find the first value that the edits have changed"}, {Opened});
    addComparison({"Compare with &another model…", {}, "Find the first value in which two models differ"}, {File});
    addComparison({"Compare with o&ptimization on", {}, "Find the first value that the runtime's optimization changes"},
                  {Optimised});
    addComparison({"Rank its &Q/DQ pairs", {}, "Compare it with itself less the quantization of activations"},
                  {Unquantised});
    addComparison({"Compare with one&DNN", {}, "Check ONNX Runtime's numbers against a second implementation"},
                  {OneDnn});
    addComparison({"Compare with &bfloat16", {}, "See what oneDNN's bfloat16 kernels would cost in accuracy"},
                  {OneDnnBfloat16});
    addComparison({"Compare with a r&ecording of PyTorch…",
                   {},
                   "Find the first module at which the export parts from its source"},
                  {Recording});
    addComparison({"Compare with the pro&vider", {}, "Find where the toolbar's runtime and provider part from the CPU"},
                  {Provider});
    menu.addSeparator();
    addComparison({"D&iff with the original", {}, "Show the nodes, attributes and weights that the edits have changed"},
                  {Opened, {}, true});
    addComparison(
        {"Diff with a&nother model…", {}, "Show the nodes, attributes and weights that differ from an earlier model"},
        {File, {}, true});
    menu.addSeparator();
    const auto hasResult = [](Workspace& workspace) {
        return workspace.comparer().numbers() || workspace.comparer().structure();
    };
    actions.add(
        menu,
        {"Export a comparison &report…", {}, "Write the graph, the plot and the table as one HTML page", hasResult},
        [](Canvas& canvas) { exportComparisonReport(canvas.workspace(), canvas.window()); });
}

} // namespace

void addRunMenu(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    addMoves(actions, menu);
    menu.addSeparator();
    addBreakpoints(parts, menu);
    menu.addSeparator();
    addValueActions(actions, menu);
    menu.addSeparator();
    addComparisons(actions, *menu.addMenu("Co&mpare"));
    actions.add(menu,
                {"Try a te&xt, picture or sound", {{"Ctrl+Shift+T"}}, "Give the model a sample, and see its answer"},
                [&parts](Workspace&) { parts.workbench.showPanel("Try"); });
    actions.add(menu, {"Evaluate on samples", {}, "Measure accuracy, perplexity and agreement on a table or a folder"},
                [&parts](Workspace&) { parts.workbench.showPanel("Evaluate"); });
    actions.add(menu, {"Run &inputs", {}, "Choose files, values and sizes for the inputs"},
                [&parts](Workspace&) { parts.workbench.showPanel("Run inputs"); });
    actions.add(menu,
                {"Run o&ptions…", {}, "Threads, optimization, provider, session options, memory, repeats and images"},
                [](Canvas& canvas) { editRunOptions(canvas.workspace(), canvas.window()); });
}

} // namespace graft
