#include "ui/look/widgets.h"
#include "ui/window/menus/menus.h"
#include "ui/window/search_box.h"
#include "ui/workspace/panel.h"

#include <QActionGroup>
#include <QToolBar>
#include <QToolButton>

namespace graft {
namespace {

/// A button of its own, since one that shows an action takes the action's text.
QToolButton* addButton(QToolBar& bar, QAction* action, const QString& text) {
    auto* button = new QToolButton;
    button->setObjectName(action->objectName().toLower() + "Button");
    button->setText(text);
    button->setAccessibleName(action->objectName());
    button->setToolTip(action->toolTip());
    QObject::connect(button, &QToolButton::clicked, action, &QAction::trigger);
    QObject::connect(action, &QAction::enabledChanged, bar.addWidget(button), &QAction::setEnabled);
    return button;
}

void addRunButton(QToolBar& bar, QAction* run) {
    QToolButton* button = addButton(bar, run, "▶ Run");
    // It is as wide as it will get, or a second click on Step would land on it.
    button->setMinimumWidth(button->fontMetrics().horizontalAdvance("▶ Continue") + 32);
    QObject::connect(run, &QAction::changed, button, [run, button] { button->setText("▶ " + run->iconText()); });
}

QComboBox* colouringChoice(ActionSet& actions) {
    auto* choice = new Choice;
    choice->setObjectName("colouring");
    choice->setAccessibleName("Colour by");
    choice->setToolTip("What the colour of a node stands for");
    choice->setMinimumContentsLength(9);
    for (const char* name : colouringNames)
        choice->addItem(name);
    const QList<QAction*> colourings = actions.findChild<QActionGroup*>("colourings")->actions();
    QObject::connect(choice, &QComboBox::activated, choice, [colourings](int index) { colourings[index]->trigger(); });
    actions.onUpdate([choice](Workspace* workspace) {
        choice->setCurrentIndex(workspace ? std::to_underlying(workspace->highlights().colouring()) : 0);
    });
    return choice;
}

} // namespace

void addToolbar(const WindowParts& parts) {
    ActionSet& actions = parts.actions;
    QToolBar& bar = *parts.workbench.addToolBar("Toolbar");
    bar.setObjectName("toolbar");
    bar.setMovable(false);
    addButton(bar, actions.named("Open"), "Open");
    addButton(bar, actions.named("Save"), "Save");
    addButton(bar, actions.named("Undo"), "↶");
    addButton(bar, actions.named("Redo"), "↷");
    bar.addSeparator();
    addRunButton(bar, actions.named("Run"));
    addButton(bar, actions.named("Step"), "Step");
    addButton(bar, actions.named("Step into"), "Into");
    addButton(bar, actions.named("Step back"), "Back");
    addButton(bar, actions.named("Stop"), "■ Stop");
    addButton(bar, actions.named("Profile"), "Profile");
    bar.addSeparator();
    addButton(bar, actions.named("Add an op"), "Add op");
    addButton(bar, actions.named("Fit"), "Fit");
    bar.addWidget(colouringChoice(actions));

    auto* spacer = new QWidget;
    spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar.addWidget(spacer);
    bar.addWidget(parts.workbench.sizesField());
    bar.addWidget(&parts.search);
    // Nothing may go into the overflow, where Ctrl+K could not reach it.
    parts.window.setMinimumWidth(bar.sizeHint().width() + 16);
}

} // namespace graft
