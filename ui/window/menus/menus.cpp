#include "ui/window/menus/menus.h"

#include "ui/commands/command_dialog.h"
#include "ui/commands/suggestions.h"

#include <QMenuBar>

namespace graft {

void addMenusAndToolbar(const WindowParts& parts) {
    using Filler = void (*)(const WindowParts&, QMenu&);
    constexpr auto menus = std::to_array<std::pair<const char*, Filler>>({
        {"&File", addFileMenu},
        {"&Edit", addEditMenu},
        {"&Model", addModelMenu},
        {"&View", addViewMenu},
        {"&Graph", addGraphMenu},
        {"&Run", addRunMenu},
        {"&Profile", addProfileMenu},
        {"&Help", addHelpMenu},
    });
    for (const auto& [title, fill] : menus)
        fill(parts, *parts.window.menuBar()->addMenu(title));
    addToolbar(parts);
}

void addCommands(ActionSet& actions, QMenu& menu, std::string_view section) {
    for (const Command& command : commandTable()) {
        if (!command.menu.starts_with(formatted("{}/", section)))
            continue;
        const bool asks = !command.parameters.empty() || !command.options.empty();
        ActionSpec spec{.text = titleOf(command) + (asks ? "…" : ""),
                        .help = QString::fromUtf8(command.summary),
                        .reach = Reach::Canvas};
        if (!command.key.empty())
            spec.keys = {QKeySequence(QString::fromUtf8(command.key))};
        QAction* action = actions.add(menu, spec, [&command](Canvas& canvas) {
            finishTyping();
            askAndPerform(canvas.workspace(), command, canvas.window());
        });
        // The search finds it by the command's name too.
        action->setProperty("command", QString::fromUtf8(command.name));
        actions.onUpdate([action, &command](Workspace* workspace) {
            action->setProperty("inContextMenu", workspace && concernsSelection(*workspace, command));
        });
    }
}

bool hasScene(Workspace& workspace) {
    return workspace.scene() != nullptr;
}

bool hasEdits(Workspace& workspace) {
    return currentStep(workspace.document().editor()) != asOpened;
}

bool hasOneNode(Workspace& workspace) {
    return workspace.model().has(workspace.selection().node());
}

} // namespace graft
