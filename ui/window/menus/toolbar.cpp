#include "ui/look/icon_font.h"
#include "ui/look/widgets.h"
#include "ui/window/menus/menus.h"
#include "ui/window/runtime_chooser.h"
#include "ui/window/search_box.h"
#include "ui/workspace/panel.h"

#include <QActionGroup>
#include <QToolBar>
#include <QToolButton>

namespace graft {
namespace {

/// A button of its own, since one that shows an action takes the action's text.
void addButton(QToolBar& bar, QAction* action, const QString& icon) {
    auto* button = new QToolButton;
    button->setObjectName(action->objectName().toLower() + "Button");
    constexpr int width = 30;
    button->setFixedWidth(width);
    button->setFont(iconFont());
    button->setText(iconLetter(icon));
    button->setAccessibleName(action->objectName());
    button->setToolTip(action->objectName() + ": " + action->toolTip());
    QObject::connect(button, &QToolButton::clicked, action, &QAction::trigger);
    QObject::connect(action, &QAction::enabledChanged, bar.addWidget(button), &QAction::setEnabled);
}

QComboBox* colouringChoice(ActionSet& actions) {
    auto* choice = new Choice;
    choice->setObjectName("colouring");
    choice->setAccessibleName("Color by");
    choice->setToolTip("What the color of a node stands for");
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
    using Buttons = std::vector<std::pair<const char*, const char*>>;
    const std::array<Buttons, 3> sections{
        Buttons{{"Open", "folder-opened"}, {"Save", "save"}, {"Undo", "discard"}, {"Redo", "redo"}},
        Buttons{{"Run", "play"},
                {"Step", "debug-step-over"},
                {"Step into", "debug-step-into"},
                {"Step back", "debug-step-back"},
                {"Stop", "debug-stop"},
                {"Profile", "dashboard"}},
        Buttons{{"Add an op", "add"}, {"Fit", "screen-full"}}};
    for (const Buttons& section : sections) {
        for (const auto& [action, icon] : section)
            addButton(bar, actions.named(action), icon);
        bar.addSeparator();
    }
    bar.addWidget(&parts.runtimeChooser);
    actions.onUpdate([&parts](Workspace* workspace) { parts.runtimeChooser.setWorkspace(workspace); });
    bar.addWidget(colouringChoice(actions));

    auto* spacer = new QWidget;
    spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar.addWidget(spacer);
    // The two fields grow to their full width before the gap does.
    for (QWidget* field : std::initializer_list<QWidget*>{parts.workbench.sizesField(), &parts.search}) {
        constexpr int stretch = 100;
        QSizePolicy policy = field->sizePolicy();
        policy.setHorizontalStretch(stretch);
        field->setSizePolicy(policy);
    }
    bar.addWidget(parts.workbench.sizesField());
    bar.addWidget(&parts.search);
    // Nothing may go into the overflow, where Ctrl+K could not reach it.
    const int spare = parts.runtimeChooser.sizeHint().width() - parts.runtimeChooser.minimumSizeHint().width();
    parts.window.setMinimumWidth(bar.sizeHint().width() - spare + 16);
}

} // namespace graft
