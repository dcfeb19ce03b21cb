#include "core/model/naming.h"
#include "core/surgery/regions.h"
#include "ui/commands/exporting.h"
#include "ui/commands/suggestions.h"
#include "ui/window/menus/menus.h"

namespace graft {
namespace {

void cutOffWhatFollows(Workspace& workspace) {
    const Model& model = workspace.model();
    std::vector<ValueId> ends = regionOf(model, workspace.selectedNodes()).outputs;
    if (ends.empty())
        ends.push_back(edits::selectedValue(workspace));
    Words options;
    for (const ValueId id : ends)
        options.append_range(Words{"--outputs", valueReference(model, id)});
    workspace.commands().start(commandWords(model, workspace.graph(), "extract", {}, options));
}

} // namespace

void addModelMenu(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    addCommands(actions, *menu.addMenu("&Inputs and outputs"), "Inputs and outputs");
    QMenu& weights = *menu.addMenu("&Weights");
    addCommands(actions, weights, "Weights");
    const auto hasWeight = [](Workspace& workspace) { return static_cast<bool>(selectedWeight(workspace)); };
    actions.add(
        weights, {"&Export a weight…", {}, "Write the selected node's weight into a .npy or .pb file", hasWeight},
        [](Canvas& canvas) { exportWeight(canvas.workspace(), selectedWeight(canvas.workspace()), canvas.window()); });
    addCommands(actions, *menu.addMenu("&Functions"), "Functions");
    addCommands(actions, *menu.addMenu("Single &passes"), "Passes");

    menu.addSeparator();
    const auto hasNodesOrEdge = [](Workspace& workspace) {
        return edits::hasSelectedNodes(workspace) || workspace.selection().edge;
    };
    actions.add(menu,
                {"&Cut off what follows",
                 {},
                 "Make the outputs of the selection the model's, and drop what they do not need",
                 hasNodesOrEdge,
                 Reach::ContextMenu},
                cutOffWhatFollows);
    addCommands(actions, menu, "Model");

    menu.addSeparator();
    actions.add(menu,
                {"&Verify the edits", {}, "Run the model as opened and as edited, and compare the outputs", hasEdits},
                [](Workspace& workspace) { workspace.verifier().verifyAll(); });
    actions.add(menu, {"C&onsole", {{"Ctrl+J"}}, "Type edit commands"},
                [&parts](Workspace&) { parts.workbench.showPanel("Console"); });
}

} // namespace graft
