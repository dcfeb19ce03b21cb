#include "ui/window/action_set.h"
#include "ui/window/menus/menus.h"
#include "ui/window/modes.h"
#include "ui/window/workbench.h"

#include <QActionGroup>
#include <QHBoxLayout>
#include <QMenu>
#include <QMenuBar>
#include <QToolButton>

namespace graft {
namespace {

/// A mode that has a result to show colors the graph by it.
void colourForMode(Workspace& workspace, std::size_t mode) {
    if (mode == profileMode && workspace.profiling().profile())
        workspace.highlights().setColouring(Colouring::Time);
    else if (mode == compareMode && (workspace.comparer().numbers() || workspace.comparer().structure()))
        workspace.highlights().setColouring(Colouring::Comparison);
    else if (mode == optimizeMode && workspace.optimizing().findings())
        workspace.highlights().setColouring(Colouring::Precision);
}

} // namespace

void addModeSwitch(const WindowParts& parts, QMenu& menu) {
    Workbench& workbench = parts.workbench;
    auto* buttons = new QWidget;
    buttons->setObjectName("modes");
    auto* row = new QHBoxLayout(buttons);
    row->setContentsMargins(0, 2, 8, 2);
    row->setSpacing(2);

    auto* group = new QActionGroup(&parts.actions);
    for (std::size_t index = 0; index < modes().size(); ++index) {
        const Mode& mode = modes()[index];
        const ActionSpec spec{"Switch to " + mode.name, {{QString("Ctrl+%1").arg(index + 1)}}, mode.help};
        QAction* action = parts.actions.add(menu, spec, [&workbench, index](Workspace& workspace) {
            workbench.setMode(index);
            colourForMode(workspace, index);
        });

        group->addAction(action)->setCheckable(true);

        auto* button = new QToolButton;
        button->setObjectName(mode.name.toLower() + "Mode");
        button->setText(mode.name);
        button->setToolTip(action->toolTip());
        button->setCheckable(true);
        button->setAutoExclusive(true);
        QObject::connect(button, &QToolButton::clicked, action, &QAction::trigger);
        QObject::connect(action, &QAction::toggled, button, &QToolButton::setChecked);
        QObject::connect(action, &QAction::enabledChanged, button, &QToolButton::setEnabled);
        button->setFocusPolicy(Qt::NoFocus);
        row->addWidget(button);
    }
    group->actions().front()->setChecked(true);
    QObject::connect(&workbench, &Workbench::modeChanged, group,
                     [group](std::size_t index) { group->actions().at(static_cast<int>(index))->setChecked(true); });
    parts.window.menuBar()->setCornerWidget(buttons);
}

} // namespace graft
