// The part of Actions that is made from the command table, and the clipboard.

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/rewrite/patterns.h"
#include "ui/canvas/canvas.h"
#include "ui/commands/clipboard.h"
#include "ui/commands/command_dialog.h"
#include "ui/commands/exporting.h"
#include "ui/commands/suggestions.h"
#include "ui/look/display_text.h"
#include "ui/window/actions.h"
#include "ui/window/model_tabs.h"
#include "ui/window/workbench.h"
#include "ui/workspace/graph_edits.h"

#include <QMenu>

namespace graft {
namespace {

bool hasNodes(Workspace& workspace) {
    return std::ranges::any_of(workspace.selection().boxes, [](BoxKey key) { return !key.value(); });
}

bool hasEdits(Workspace& workspace) {
    return !workspace.document().commands().empty();
}

Words selectedReferences(Workspace& workspace) {
    Words references;
    for (const NodeId id : workspace.selectedNodes())
        references.push_back(nodeReference(workspace.model(), id));
    return references;
}

void selectMatches(Workspace& workspace) {
    workspace.inBackground(
        [model = workspace.model(), example = workspace.selectedNodes()](const Progress& progress) {
            return Pattern(model, example).findAll(progress);
        },
        [&workspace](const std::vector<Match>& matches) {
            std::vector<NodeId> nodes;
            for (const Match& match : matches)
                nodes.append_range(match.nodes | std::views::values);
            std::erase_if(nodes, [&workspace](NodeId id) { return !workspace.model().has(id); });
            workspace.selectNodes(nodes);
            Q_EMIT workspace.notice(matches.size() == 1 ? "Nothing else is wired so."
                                                        : QString("%1 places are wired so. To replace them all, select "
                                                                  "one and choose Edit > Replace by structure.")
                                                              .arg(matches.size()),
                                    false);
        });
}

void cutOffWhatFollows(Workspace& workspace) {
    const Model& model = workspace.model();
    std::vector<ValueId> ends = regionOf(model, workspace.selectedNodes()).outputs;
    if (ends.empty())
        ends.push_back(edits::selectedValue(workspace));
    Words options;
    for (const ValueId id : ends)
        options.append_range(Words{"--outputs", valueReference(model, id)});
    workspace.start(commandWords(model, workspace.graph(), "extract", {}, options));
}

void repeatLastEdit(Workspace& workspace) {
    Document& document = workspace.document();
    const std::string line = document.editor().steps()[document.editor().appliedSteps() - 1].line;
    document.undo();
    workspace.start({"for-each", line}, {}, [&workspace](const std::exception& error) {
        workspace.document().redo();
        Q_EMIT workspace.notice(toDisplayText(error.what()), true);
    });
}

} // namespace

void Actions::addCommands(QMenu& menu, std::string_view section) {
    for (const Command& command : commandTable()) {
        if (!command.menu.starts_with(formatted("{}/", section)))
            continue;
        const bool asks = !command.parameters.empty() || !command.options.empty();
        const QByteArray text = (titleOf(command) + (asks ? "…" : "")).toUtf8();
        const QByteArray help = QByteArrayView(command.summary).toByteArray();
        QAction* action = addOnModel(menu, {text, {}, help}, [&command](Canvas& canvas) {
            finishTyping();
            askAndPerform(canvas.workspace(), command, canvas.window());
        });
        action->setProperty("command", QString::fromUtf8(command.name));
        m_commandActions.emplace_back(onCanvas(action, false), &command);
    }
}

void Actions::updateContextMenu() {
    for (const auto& [action, command] : m_commandActions)
        action->setProperty("inContextMenu", canvas() && concernsSelection(canvas()->workspace(), *command));
}

void Actions::addClipboardActions(QMenu& menu) {
    onCanvas(addOnModel(
                 menu, {"Cu&t", {QKeySequence::Cut}, "Copy the selected nodes and remove them"},
                 [](Canvas& canvas) {
                     if (copySelection(canvas.workspace()))
                         edits::removeSelection(canvas.workspace(), false);
                 },
                 hasNodes),
             true);
    onCanvas(addOnModel(
                 menu,
                 {"Cop&y",
                  {QKeySequence::Copy},
                  "Copy the selected nodes with their weights and functions, and as ONNX text"},
                 [](Canvas& canvas) { copySelection(canvas.workspace()); }, hasNodes),
             true);
    onCanvas(addOnModel(menu,
                        {"&Paste", {QKeySequence::Paste}, "Add the nodes that were copied, or those of ONNX text"},
                        [](Canvas& canvas) { pasteInto(canvas.workspace()); }),
             true);
    onCanvas(addOnModel(
                 menu, {"Dupl&icate", {{"Ctrl+D"}}, "Add copies of the selected nodes, which read what they do"},
                 [](Canvas& canvas) {
                     canvas.workspace().perform(canvas.workspace().graph(), "duplicate",
                                                selectedReferences(canvas.workspace()));
                 },
                 hasNodes),
             true);
}

void Actions::addStructureActions(QMenu& menu) {
    onCanvas(
        addOnModel(
            menu,
            {"Select all &matches", {Qt::Key_M}, "Select every place where nodes are wired as the selected ones are"},
            [](Canvas& canvas) { selectMatches(canvas.workspace()); }, hasNodes),
        true);
    addCommands(menu, "Nodes");
    addOnModel(
        menu,
        {"Repeat the last edit in e&very block",
         {{"Ctrl+Shift+R"}},
         "Make the last edit in each block that repeats the one it was made in"},
        [](Canvas& canvas) { repeatLastEdit(canvas.workspace()); },
        [](Workspace& workspace) {
            const Editor& editor = workspace.document().editor();
            return editor.canUndo() && !editor.steps()[editor.appliedSteps() - 1].changeView &&
                   !workspace.document().commandJob().busy();
        });
}

void Actions::addModelMenu(QMenu& menu) {
    addCommands(*menu.addMenu("&Inputs and outputs"), "Inputs and outputs");
    QMenu& weights = *menu.addMenu("&Weights");
    addCommands(weights, "Weights");
    addOnModel(
        weights, {"&Export a weight…", {}, "Write the selected node's weight into a .npy or .pb file"},
        [](Canvas& canvas) { exportWeight(canvas.workspace(), selectedWeight(canvas.workspace()), canvas.window()); },
        [](Workspace& workspace) { return static_cast<bool>(selectedWeight(workspace)); });
    addCommands(*menu.addMenu("&Functions"), "Functions");
    addCommands(*menu.addMenu("Single &passes"), "Passes");
    menu.addSeparator();
    onCanvas(addOnModel(
                 menu,
                 {"&Cut off what follows",
                  {},
                  "Make the outputs of the selection the model's, and drop what they do not need"},
                 [](Canvas& canvas) { cutOffWhatFollows(canvas.workspace()); },
                 [](Workspace& workspace) { return hasNodes(workspace) || workspace.selection().edge; }),
             true);
    addCommands(menu, "Model");
    menu.addSeparator();
    addOnModel(
        menu, {"&Verify the edits", {}, "Run the model as opened and as edited, and compare the outputs"},
        [](Canvas& canvas) { canvas.workspace().verifier().verifyAll(); }, hasEdits);
    addOnModel(menu, {"C&onsole", {{"Ctrl+J"}}, "Type edit commands"},
               [this](Canvas&) { m_workbench.showPanel("Console"); });
}

void Actions::addRecipeActions(QMenu& menu) {
    addOnModel(menu,
               {"Export the mo&del…",
                {{"Ctrl+E"}},
                "Write a copy: as one file, with a data file or as text, at another IR version, or only the selection"},
               [](Canvas& canvas) {
                   finishTyping();
                   exportModel(canvas.workspace(), canvas.window());
               });
    addOnModel(
        menu, {"Save recipe…", {}, "Write the edits as commands, to replay them on the next export"},
        [](Canvas& canvas) { saveRecipe(canvas.workspace(), canvas.window()); }, hasEdits);
    addOnModel(menu, {"A&pply a recipe…", {}, "Make the edits that a recipe lists"},
               [](Canvas& canvas) { chooseAndApplyRecipe(canvas.workspace(), canvas.window()); });
}

} // namespace graft
