#include "ui/window/action_set.h"

#include "ui/window/model_tabs.h"

#include <QMenu>

namespace graft {

Canvas* ActionSet::canvas() const {
    return m_tabs.current() ? m_tabs.current()->canvas() : nullptr;
}

QAction* ActionSet::add(QMenu& menu, const ActionSpec& spec, const std::function<void()>& effect) {
    auto* action = new QAction(spec.text, this);
    action->setObjectName(action->iconText().remove("…"));
    action->setShortcuts(spec.keys);
    if (spec.keys.isEmpty())
        action->setToolTip(spec.help);
    else
        action->setToolTip(QString("%1 (%2)").arg(spec.help, spec.keys.front().toString(QKeySequence::NativeText)));
    if (spec.reach == Reach::Canvas || spec.reach == Reach::ContextMenu)
        action->setShortcutContext(Qt::WidgetShortcut);
    action->setProperty("inContextMenu", spec.reach == Reach::ContextMenu || spec.reach == Reach::WindowAndContextMenu);
    if (spec.reach != Reach::Window)
        m_onCanvas.append(action);
    connect(action, &QAction::triggered, this, effect);
    menu.addAction(action);
    menu.setToolTipsVisible(true);
    m_all.append(action);
    return action;
}

QAction* ActionSet::add(QMenu& menu, const ActionSpec& spec, const std::function<void(Canvas&)>& effect) {
    QAction* action = add(menu, spec, [this, effect] {
        if (canvas())
            effect(*canvas());
    });
    onUpdate([action, isEnabled = spec.isEnabled](Workspace* workspace) {
        action->setEnabled(workspace && (!isEnabled || isEnabled(*workspace)));
    });
    return action;
}

QAction* ActionSet::add(QMenu& menu, const ActionSpec& spec, const std::function<void(Workspace&)>& effect) {
    return add(menu, spec, [effect](Canvas& canvas) { effect(canvas.workspace()); });
}

void ActionSet::equip(Canvas& canvas) {
    canvas.addActions(m_onCanvas);
    Workspace& workspace = canvas.workspace();
    const auto follow = [this](auto& sender, auto signal) { connect(&sender, signal, this, &ActionSet::updateStates); };
    follow(canvas, &Canvas::placesChanged);
    follow(workspace.highlights(), &Highlights::selectionChanged);
    follow(workspace.highlights(), &Highlights::colouringChanged);
    follow(workspace.view(), &GraphView::graphChanged);
    follow(workspace.document(), &Document::historyChanged);
    follow(workspace.document().commandJob(), &JobThread::busyChanged);
    follow(workspace.run(), &RunController::changed);
    follow(workspace.runSetup(), &RunSetup::changed);
    follow(workspace.profiling(), &Profiling::changed);
    follow(workspace.comparer(), &Comparer::started);
    follow(workspace.comparer(), &Comparer::finished);
    // A layout stops being busy just before its scene is in place.
    connect(&workspace.view().layoutJob(), &JobThread::busyChanged, this, &ActionSet::updateStates,
            Qt::QueuedConnection);
}

void ActionSet::updateStates() {
    Workspace* workspace = canvas() ? &canvas()->workspace() : nullptr;
    for (const auto& update : m_updates)
        update(workspace);
}

} // namespace graft
