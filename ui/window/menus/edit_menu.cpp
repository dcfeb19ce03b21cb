#include "core/jobs/find_job.h"
#include "core/model/naming.h"
#include "ui/canvas/node_field.h"
#include "ui/canvas/op_picking.h"
#include "ui/commands/clipboard.h"
#include "ui/inspector/declaration_dialog.h"
#include "ui/look/display_text.h"
#include "ui/window/menus/menus.h"
#include "ui/window/search_box.h"
#include "ui/workspace/revealing.h"

namespace graft {
namespace {

void duplicateSelection(Workspace& workspace) {
    Words references;
    for (const NodeId id : workspace.selectedNodes())
        references.push_back(nodeReference(workspace.model(), id));
    workspace.commands().perform(workspace.graph(), "duplicate", references);
}

void selectMatches(Workspace& workspace) {
    const auto search = [request = FindRequest{workspace.model(), workspace.selectedNodes()},
                         runtimes = workspace.document().runtimes()](const Progress& progress) {
        return runJob(request, JobContext::with(runtimes, progress));
    };
    workspace.inBackground(search, [&workspace](const FindResult& result) {
        std::vector<NodeId> nodes(std::from_range, result.matches | std::views::join);
        std::erase_if(nodes, [&workspace](NodeId id) { return !workspace.model().has(id); });
        revealNodes(workspace, nodes);
        const QString several =
            "%1 places are wired so. To replace them all, select one and choose Edit > Replace by structure.";
        const std::size_t count = result.matches.size();
        Q_EMIT workspace.notice(count == 1 ? "Nothing else is wired so." : several.arg(count), false);
    });
}

bool canRepeatLastEdit(Workspace& workspace) {
    const Editor& editor = workspace.document().editor();
    const bool lastStepIsEdit = editor.canUndo() && !editor.steps()[editor.appliedSteps() - 1].changeView;
    return lastStepIsEdit && !workspace.document().commandJob().busy();
}

void repeatLastEdit(Workspace& workspace) {
    Document& document = workspace.document();
    const std::string line = document.editor().steps()[document.editor().appliedSteps() - 1].line;
    document.undo();
    workspace.commands().start({"for-each", line}, {}, [&workspace](const std::exception& error) {
        workspace.document().redo();
        Q_EMIT workspace.notice(toDisplayText(error.what()), true);
    });
}

bool canMakeOutput(Workspace& workspace) {
    const ValueId value = edits::selectedValue(workspace);
    return value && workspace.model().returnedBy(value).empty();
}

void selectAllBoxes(Workspace& workspace) {
    workspace.highlights().select({.boxes = {std::from_range, workspace.scene()->boxes() | std::views::keys}});
}

void addUndoAndRedo(ActionSet& actions, QMenu& menu) {
    const auto canUndo = [](Workspace& workspace) { return workspace.document().editor().canUndo(); };
    const auto canRedo = [](Workspace& workspace) { return workspace.document().editor().canRedo(); };
    actions.add(menu, {"&Undo", {QKeySequence::Undo}, "Undo the last edit", canUndo},
                [](Workspace& workspace) { workspace.document().undo(); });
    actions.add(menu, {"&Redo", {{"Ctrl+Shift+Z"}, {"Ctrl+Y"}}, "Redo the edit that was undone", canRedo},
                [](Workspace& workspace) { workspace.document().redo(); });
}

void addClipboard(ActionSet& actions, QMenu& menu) {
    actions.add(menu,
                {"Cu&t",
                 {QKeySequence::Cut},
                 "Copy the selected nodes and remove them",
                 edits::hasSelectedNodes,
                 Reach::ContextMenu},
                [](Workspace& workspace) {
                    if (copySelection(workspace))
                        edits::removeSelection(workspace, false);
                });
    actions.add(menu,
                {"Cop&y",
                 {QKeySequence::Copy},
                 "Copy the selected nodes with their weights and functions, and as ONNX text",
                 edits::hasSelectedNodes,
                 Reach::ContextMenu},
                [](Workspace& workspace) { copySelection(workspace); });
    actions.add(menu,
                {"&Paste",
                 {QKeySequence::Paste},
                 "Add the nodes that were copied, or those of ONNX text",
                 {},
                 Reach::ContextMenu},
                pasteInto);
    actions.add(menu,
                {"Dupl&icate",
                 {{"Ctrl+D"}},
                 "Add copies of the selected nodes, which read what they do",
                 edits::hasSelectedNodes,
                 Reach::ContextMenu},
                duplicateSelection);
}

void addAddingAndDeleting(ActionSet& actions, QMenu& menu) {
    actions.add(menu,
                {"&Add an op…",
                 {Qt::Key_A},
                 "Add an op after the selected node, or on the selected edge",
                 hasScene,
                 Reach::Canvas},
                pickOpForSelection);
    actions.add(menu,
                {"Type on the &node",
                 {Qt::Key_F2},
                 "Set an attribute or an input of the selected node",
                 hasOneNode,
                 Reach::ContextMenu},
                [](Canvas& canvas) { typeOnNode(canvas, canvas.workspace().selection().node()); });
    actions.add(menu,
                {"Make an &output",
                 {Qt::Key_O},
                 "Make the selected value an output of its graph",
                 canMakeOutput,
                 Reach::ContextMenu},
                edits::addSelectionAsOutput);
    actions.add(menu,
                {"&Delete",
                 {Qt::Key_Delete, Qt::Key_Backspace},
                 "Remove the selected nodes, or cut the selected edge",
                 edits::canRemove,
                 Reach::ContextMenu},
                [](Workspace& workspace) { edits::removeSelection(workspace, false); });
    actions.add(menu,
                {"Delete and &bypass",
                 {{"Shift+Del"}},
                 "Remove the selected nodes and join what they stood between",
                 edits::hasSelectedNodes,
                 Reach::ContextMenu},
                [](Workspace& workspace) { edits::removeSelection(workspace, true); });
}

void addStructure(ActionSet& actions, QMenu& menu) {
    actions.add(menu,
                {"Select all &matches",
                 {Qt::Key_M},
                 "Select every place where nodes are wired as the selected ones are",
                 edits::hasSelectedNodes,
                 Reach::ContextMenu},
                selectMatches);
    addCommands(actions, menu, "Nodes");
    actions.add(menu,
                {"Repeat the last edit in e&very block",
                 {{"Ctrl+Shift+R"}},
                 "Make the last edit in each block that repeats the one it was made in",
                 canRepeatLastEdit},
                repeatLastEdit);
    const auto isDeclarable = [](Workspace& workspace) {
        return canDeclare(workspace.model(), workspace.selection().node());
    };
    actions.add(menu,
                {"De&clare this op…",
                 {},
                 "Tell Graft the signature and shapes of the selected node's op",
                 isDeclarable,
                 Reach::ContextMenu},
                [](Canvas& canvas) {
                    declareOpOf(canvas.workspace(), canvas.workspace().selection().node(), canvas.window());
                });
}

} // namespace

void addEditMenu(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    for (const auto addSection : {addUndoAndRedo, addClipboard, addAddingAndDeleting, addStructure}) {
        addSection(actions, menu);
        menu.addSeparator();
    }
    actions.add(menu,
                {"Select a&ll", {QKeySequence::SelectAll}, "Select every node of this graph", hasScene, Reach::Canvas},
                selectAllBoxes);
    actions.add(menu, {"&Find…", {{"Ctrl+K"}, QKeySequence::Find}, "Find a node, value or command"},
                [&parts](Workspace&) {
                    parts.search.setFocus();
                    parts.search.selectAll();
                });
}

} // namespace graft
