#include "ui/window/menus/menus.h"
#include "ui/workspace/arranging.h"
#include "ui/workspace/entering.h"

#include <QInputDialog>

namespace graft {
namespace {

bool hasGroups(Workspace& workspace) {
    return workspace.scene() && workspace.scene()->lens().grouping().groups().size() > 1;
}

bool hasSubject(Workspace& workspace) {
    return workspace.scene() && workspace.selection() != Selection();
}

/// The selected frame, else the one around what is selected.
GroupId groupToFold(Workspace& workspace) {
    const BoxKey key = workspace.selection().single();
    const Box* box = workspace.scene() ? workspace.scene()->box(key) : nullptr;
    if (!box)
        return {};
    return box->role == Box::Role::Frame ? key.group() : workspace.scene()->lens().frameOf(key);
}

bool canUnfold(Workspace& workspace) {
    return workspace.scene() && workspace.scene()->lens().isFolded(workspace.selection().single().group());
}

bool isFocused(Workspace& workspace) {
    return !workspace.view().choices().focus.empty();
}

bool canGroup(Workspace& workspace) {
    const std::set<BoxKey>& boxes = workspace.selection().boxes;
    return boxes.size() > 1 && !boxes.begin()->value() && !isFocused(workspace);
}

void askForGroup(Canvas& canvas) {
    auto* dialog = new QInputDialog(&canvas);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Group");
    dialog->setLabelText("The group's name. The model itself does not change.");
    dialog->setTextValue(QString("group %1").arg(canvas.workspace().view().choices().userGroups.size() + 1));
    QObject::connect(dialog, &QInputDialog::textValueSelected, &canvas, [&canvas](const QString& name) {
        arranging::groupSelection(canvas.workspace(),
                                  name.trimmed().isEmpty() ? "group" : name.trimmed().toStdString());
    });
    dialog->open();
}

void addFolding(ActionSet& actions, QMenu& menu) {
    const auto canFold = [](Workspace& workspace) { return static_cast<bool>(groupToFold(workspace)); };
    actions.add(menu,
                {"&Fold",
                 {Qt::Key_BracketLeft},
                 "Fold the selected group, or the one around the selection",
                 canFold,
                 Reach::ContextMenu},
                [](Workspace& workspace) { arranging::setFolded(workspace, groupToFold(workspace), true); });
    actions.add(
        menu,
        {"&Unfold", {Qt::Key_BracketRight}, "Unfold the selected group in its place", canUnfold, Reach::ContextMenu},
        [](Workspace& workspace) { arranging::setFolded(workspace, workspace.selection().single().group(), false); });
    actions.add(menu, {"Fold &all", {{"Ctrl+["}}, "Fold the groups until the graph is small", hasGroups},
                [](Workspace& workspace) { arranging::setAllFolded(workspace, true); });
    actions.add(menu, {"Unfold a&ll", {{"Ctrl+]"}}, "Show every node", hasGroups},
                [](Workspace& workspace) { arranging::setAllFolded(workspace, false); });
    actions.add(menu, {"&Group…", {{"Ctrl+G"}}, "Make a group of the selected nodes", canGroup, Reach::ContextMenu},
                askForGroup);
    const auto canUngroup = [](Workspace& workspace) { return arranging::selectedUserGroup(workspace).has_value(); };
    actions.add(menu,
                {"Ungrou&p", {{"Ctrl+Shift+G"}}, "Dissolve a group that you made", canUngroup, Reach::ContextMenu},
                arranging::ungroup);
}

void addEntering(ActionSet& actions, QMenu& menu) {
    const auto canEnter = [](Workspace& workspace) { return static_cast<bool>(entering::blockAtSelection(workspace)); };
    actions.add(menu,
                {"&Enter the block",
                 {Qt::Key_E},
                 "Show the selected group alone, or the one around the selection",
                 canEnter,
                 Reach::ContextMenu},
                [](Workspace& workspace) { entering::enterBlock(workspace, entering::blockAtSelection(workspace)); });
    const auto hasNext = [](Workspace& workspace) { return entering::canStep(workspace, 1); };
    const auto hasPrevious = [](Workspace& workspace) { return entering::canStep(workspace, -1); };
    actions.add(menu, {"Ne&xt layer", {Qt::Key_Period}, "Show the same block of the next repeated layer", hasNext},
                [](Workspace& workspace) { entering::stepThroughRun(workspace, 1); });
    actions.add(menu, {"Pre&vious layer", {Qt::Key_Comma}, "Show the same block of the layer before", hasPrevious},
                [](Workspace& workspace) { entering::stepThroughRun(workspace, -1); });
}

void addShapeArithmeticSwitch(ActionSet& actions, QMenu& menu) {
    const auto isHidden = [](Workspace& workspace) {
        const ViewChoices& choices = workspace.view().choices();
        return entering::currentBlock(workspace) ? choices.block.hidesShapeArithmetic : choices.hidesShapeArithmetic;
    };
    QAction* action = actions.add(
        menu,
        {"&Hide shape arithmetic",
         {{"Ctrl+H"}},
         "Hide the nodes that only work out sizes, and write their results into the nodes that use them"},
        [isHidden](Workspace& workspace) { arranging::setHidesShapeArithmetic(workspace, !isHidden(workspace)); });
    action->setCheckable(true);
    actions.onUpdate(
        [action, isHidden](Workspace* workspace) { action->setChecked(workspace && isHidden(*workspace)); });
}

void addTracing(ActionSet& actions, QMenu& menu) {
    actions.add(menu,
                {"Highlight up&stream",
                 {Qt::Key_U},
                 "Dim all but what feeds the selection. Esc ends it",
                 hasSubject,
                 Reach::ContextMenu},
                [](Workspace& workspace) { workspace.highlights().trace(Highlights::Trace::Upstream); });
    actions.add(menu,
                {"Highlight &downstream",
                 {Qt::Key_D},
                 "Dim all but what the selection feeds. Esc ends it",
                 hasSubject,
                 Reach::ContextMenu},
                [](Workspace& workspace) { workspace.highlights().trace(Highlights::Trace::Downstream); });
    actions.add(menu,
                {"Show only its &neighborhood",
                 {Qt::Key_N},
                 "Show only the nodes within two steps of the selection; again to see more",
                 hasSubject,
                 Reach::ContextMenu},
                arranging::showNeighbourhood);
    actions.add(menu, {"Show the &whole graph", {{"Shift+N"}}, "Leave the neighborhood", isFocused, Reach::ContextMenu},
                arranging::showWholeGraph);
}

} // namespace

void addGraphMenu(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    for (const auto addSection : {addFolding, addEntering, addShapeArithmeticSwitch, addTracing}) {
        addSection(actions, menu);
        menu.addSeparator();
    }
    const auto canGoBack = [&actions](Workspace&) { return actions.canvas()->canTravel(true); };
    const auto canGoForward = [&actions](Workspace&) { return actions.canvas()->canTravel(false); };
    actions.add(menu, {"&Back", {{"Alt+Left"}}, "Go to the place before the last jump", canGoBack},
                [](Canvas& canvas) { canvas.travel(true); });
    actions.add(menu, {"F&orward", {{"Alt+Right"}}, "Go to the place that Back left", canGoForward},
                [](Canvas& canvas) { canvas.travel(false); });
}

} // namespace graft
