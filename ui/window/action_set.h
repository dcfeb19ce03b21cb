#pragma once

#include "ui/canvas/canvas.h"

#include <QKeySequence>

class QMenu;

namespace graft {

class ModelTabs;

/// Whether an action applies to the model in front.
using ActionCondition = std::function<bool(Workspace&)>;

/// Where an action can be reached, beside its menu and the search.
enum class Reach : std::uint8_t {
    /// Its keys work anywhere in the window.
    Window,
    /// Its keys work only while the canvas has the focus, so that they stay free for typing.
    Canvas,
    /// The same, and it is in the canvas's context menu.
    ContextMenu,
    /// It is in that menu, and its keys work anywhere.
    WindowAndContextMenu,
};

struct ActionSpec {
    /// Without the mnemonic and the dots, this is also the action's object name.
    QString text;
    QList<QKeySequence> keys;
    /// For the tooltip.
    QString help;
    /// If it is empty, any model will do.
    ActionCondition isEnabled;
    Reach reach = Reach::Window;
};

/// All actions of the window. It keeps each enabled exactly while it applies.
class ActionSet : public QObject {
    Q_OBJECT

public:
    ActionSet(ModelTabs& tabs, QObject* parent) : QObject(parent), m_tabs(tabs) {}

    /// For an action that needs no model.
    QAction* add(QMenu& menu, const ActionSpec& spec, const std::function<void()>& effect);
    /// These two are enabled only while a model is in front and the spec's condition holds.
    QAction* add(QMenu& menu, const ActionSpec& spec, const std::function<void(Canvas&)>& effect);
    QAction* add(QMenu& menu, const ActionSpec& spec, const std::function<void(Workspace&)>& effect);

    /// For what else follows the model in front, such as a check mark. It is given null if there is no model.
    void onUpdate(std::function<void(Workspace*)> update) { m_updates.push_back(std::move(update)); }
    /// Gives a new canvas its keys and context menu, and follows its workspace from now on.
    void equip(Canvas& canvas);
    void updateStates();

    const QList<QAction*>& all() const { return m_all; }
    QAction* named(const QString& name) const { return findChild<QAction*>(name); }
    /// That of the model in front, or null.
    Canvas* canvas() const;

private:
    ModelTabs& m_tabs;
    QList<QAction*> m_all;
    QList<QAction*> m_onCanvas;
    std::vector<std::function<void(Workspace*)>> m_updates;
};

} // namespace graft
