// The part of Actions that runs, debugs and compares.

#include "ui/commands/exporting.h"
#include "ui/compare/compare_panel.h"
#include "ui/debug/run_options_dialog.h"
#include "ui/debug/value_actions.h"
#include "ui/look/widgets.h"
#include "ui/window/actions.h"
#include "ui/window/model_tabs.h"
#include "ui/window/workbench.h"
#include "ui/workspace/graph_edits.h"

#include <QActionGroup>
#include <QMenuBar>
#include <QToolButton>

namespace graft {

namespace {

using Move = RunController::Move;
using State = RunController::State;

bool hasNode(Workspace& workspace) {
    return workspace.model().has(workspace.selection().node());
}

bool hasValue(Workspace& workspace) {
    return static_cast<bool>(edits::selectedValue(workspace));
}

} // namespace

void Actions::addRunMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Run");
    addMoveActions(menu);
    menu.addSeparator();
    addValueActions(menu);
    menu.addSeparator();
    addCompareActions(*menu.addMenu("Co&mpare"));
    addOnModel(menu, {"Run &inputs", {}, "Choose files, values and sizes for the inputs"},
               [this](Canvas&) { m_workbench.showPanel("Run inputs"); });
    addOnModel(menu,
               {"Run o&ptions…", {}, "Threads, optimisation, provider, session options, memory, repeats and images"},
               [](Canvas& canvas) { editRunOptions(canvas.workspace(), canvas.window()); });
}

void Actions::addMoveActions(QMenu& menu) {
    const auto addMove = [&](const Spec& spec, Move move, const Condition& condition = {}) {
        return addOnModel(
            menu, spec,
            [move](Canvas& canvas) {
                finishTyping();
                Workspace& workspace = canvas.workspace();
                workspace.run().move(move, workspace.selection().node());
            },
            condition);
    };
    const Condition hasBegun = [](Workspace& workspace) { return static_cast<bool>(workspace.run().currentNode()); };
    addMove({"&Run", {Qt::Key_F5}, "Run node by node, to a breakpoint or the end"}, Move::Continue);
    addMove({"Run without &debugging", {{"Ctrl+F5"}}, "Run the whole model in one go, for its outputs"}, Move::Plain);
    addOnModel(
        menu, {"P&ause", {Qt::Key_F6}, "Pause where the run has got"},
        [](Canvas& canvas) { canvas.workspace().run().interrupt(); },
        [](Workspace& workspace) { return workspace.run().isMoving(); });
    addMove({"R&estart", {{"Ctrl+Shift+F5"}}, "Go back to the first node, and forget what was overwritten"},
            Move::Restart, [](Workspace& workspace) { return workspace.run().isActive(); });
    addOnModel(
        menu, {"S&top", {{"Shift+F5"}}, "End the run and forget its values"},
        [](Canvas& canvas) { canvas.workspace().run().stop(); },
        [](Workspace& workspace) { return workspace.run().isActive(); });
    menu.addSeparator();
    addMove({"&Step", {Qt::Key_F10}, "Run the next node or folded group, and show its outputs"}, Move::Step);
    addMove({"Step i&nto", {Qt::Key_F11}, "Go into a branch, a loop, a function or a folded group"}, Move::StepInto);
    addMove({"Step o&ut", {{"Shift+F11"}}, "Finish this branch, loop or function"}, Move::StepOut,
            [](Workspace& workspace) { return workspace.run().pause().stack.size() > 1; });
    addMove({"Step &back", {Qt::Key_F7}, "Go to the node before"}, Move::StepBack, hasBegun);
    onCanvas(
        addMove({"Run to t&his node", {{"Ctrl+F10"}}, "Run until the selected node is done"}, Move::RunTo, hasNode),
        true);
}

void Actions::addValueActions(QMenu& menu) {
    QAction* breakpoint = onCanvas(addOnModel(
                                       menu, {"Toggle brea&kpoint", {Qt::Key_F9}, "Pause after the selected node"},
                                       [](Canvas& canvas) { toggleBreakpoints(canvas.workspace()); },
                                       [](Workspace& workspace) {
                                           return std::ranges::any_of(workspace.selection().boxes,
                                                                      [](BoxKey key) { return !key.value(); });
                                       }),
                                   true);
    for (QAction* action : {breakpoint, named("Run to this node")})
        action->setShortcutContext(Qt::WindowShortcut);
    addOnModel(
        menu, {"Toggle breakpoint on the op t&ype", {{"Shift+F9"}}, "Pause after each node of the selected one's type"},
        [](Canvas& canvas) { toggleOpBreakpoint(canvas.workspace(), canvas.workspace().selection().node()); }, hasNode);
    addOnModel(
        menu,
        {"Break on a &condition", {}, "Pause at the first NaN, infinity, float16 overflow or value beyond a bound"},
        [this](Canvas&) { m_workbench.showPanel("Debug"); });
    addOnModel(menu, {"Remove a&ll breakpoints", {{"Ctrl+Shift+F9"}}, "On nodes, op types and conditions"},
               [](Canvas& canvas) {
                   canvas.workspace().run().changeSettings([](RunSettings& settings) { settings.breakpoints = {}; });
               });
    menu.addSeparator();
    onCanvas(addOnModel(
                 menu, {"&Watch", {Qt::Key_W}, "Add the selected value to the watch list, or take it off"},
                 [](Canvas& canvas) { toggleWatch(canvas.workspace(), edits::selectedValue(canvas.workspace())); },
                 hasValue),
             true);
    onCanvas(addOnModel(
                 menu, {"&Overwrite the value…", {}, "Give the selected value other elements, for this run"},
                 [](Canvas& canvas) {
                     askToOverwrite(canvas.workspace(), edits::selectedValue(canvas.workspace()), canvas.window());
                 },
                 hasValue),
             false);
    addOnModel(
        menu, {"Sa&ve reproducer…", {}, "Write the selected node and its inputs as a small model with test data"},
        [](Canvas& canvas) {
            exportReproducer(canvas.workspace(), canvas.workspace().selection().node(), canvas.window());
        },
        hasNode);
}

void Actions::addCompareActions(QMenu& menu) {
    using enum Comparer::Against;
    const auto addComparison = [&](const Spec& spec, const Comparer::Request& request) {
        addOnModel(menu, spec, [request](Canvas& canvas) {
            finishTyping();
            startComparison(canvas.workspace(), request, canvas.window());
        });
    };
    addComparison({"Compare with it as &opened", {}, "Find the first value that the edits have changed"}, {Opened});
    addComparison({"Compare with &another model…", {}, "Find the first value in which two models differ"}, {File});
    addComparison({"Compare with it o&ptimised", {}, "Find the first value that the runtime's optimisation changes"},
                  {Optimised});
    addComparison({"Rank its &Q/DQ pairs", {}, "Compare it with itself less the quantisation of activations"},
                  {Unquantised});
    addComparison({"Compare with it on one&DNN", {}, "Check ONNX Runtime's numbers against a second implementation"},
                  {OneDnn});
    addComparison({"Compare with it in &bfloat16", {}, "See what oneDNN's bfloat16 kernels would cost in accuracy"},
                  {OneDnnBfloat16});
    menu.addSeparator();
    addComparison({"D&iff with it as opened", {}, "Show the nodes, attributes and weights that the edits have changed"},
                  {Opened, {}, true});
    addComparison(
        {"Diff with a&nother model…", {}, "Show the nodes, attributes and weights that differ from an earlier model"},
        {File, {}, true});
}

void Actions::addColouringMenu(QMenu& view) {
    constexpr std::array specs{
        std::pair("Colour by &op kind", "Convolutions, activations, shape arithmetic and so on"),
        std::pair("Colour by &magnitude", "By the largest element of each node's output in the run"),
        std::pair("Colour by &NaN and Inf", "Mark the nodes whose output holds any in the run"),
        std::pair("Colour by &comparison", "By the error or the change that the last comparison found"),
        std::pair("Colour by o&wn error", "By what each node itself adds to the error"),
        std::pair("Colour by &time", "By each node's share of the time in the last profile")};
    static_assert(specs.size() == colouringNames.size());
    QMenu& menu = *view.addMenu("&Colour by");
    auto* group = new QActionGroup(this);
    m_colouring = new Choice;
    m_colouring->setObjectName("colouring");
    m_colouring->setAccessibleName("Colour by");
    m_colouring->setToolTip("What the colour of a node stands for");
    m_colouring->setMinimumContentsLength(9);
    for (const auto& [index, spec] : std::views::enumerate(specs)) {
        const auto colouring = static_cast<Colouring>(index);
        m_colourings.append(
            group->addAction(addOnModel(menu, {spec.first, {}, spec.second},
                                        [colouring](Canvas& canvas) { canvas.workspace().setColouring(colouring); })));
        m_colourings.back()->setCheckable(true);
        m_colouring->addItem(colouringNames[index]);
    }
    connect(m_colouring, &QComboBox::activated, this, [this](int index) { m_colourings[index]->trigger(); });
}

void Actions::updateRunStates() {
    const State state = canvas() ? canvas()->workspace().run().state() : State::Idle;
    const bool continues =
        state == State::Paused || (state == State::Failed && canvas()->workspace().run().currentNode());
    named("Run")->setText(continues ? "&Continue" : "&Run");
    m_workbench.findChild<QToolButton*>("runButton")->setText(continues ? "▶ Continue" : "▶ Run");
    const int colouring = canvas() ? std::to_underlying(canvas()->workspace().colouring()) : 0;
    m_colouring->setCurrentIndex(colouring);
    m_colourings[colouring]->setChecked(true);
    updateEngineStates();
}

} // namespace graft
