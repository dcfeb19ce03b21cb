#pragma once

#include <QMainWindow>

namespace graft {

class ModelTabs;
class Panel;
class Workspace;

/// The tabs of models with the panels docked around them.
class Workbench : public QMainWindow {
    Q_OBJECT

public:
    explicit Workbench(ModelTabs& tabs);

    /// For the toolbar.
    Panel* sizesField() const { return m_sizes; }
    void setWorkspace(Workspace* workspace);
    const QList<QDockWidget*>& docks() const { return m_docks; }
    /// Unlocked panels have title bars, by which they can be dragged elsewhere.
    void setUnlocked(bool unlocked);
    void resetLayout();
    /// Shows the panels of that one of modes(), but for those that the user has closed, and hides the others.
    void setMode(std::size_t index);
    /// Brings it to the front and gives it the keys.
    void showPanel(const QString& title);
    /// Takes effect when the workbench is first shown, since docks shrink to fit the size that it has until then.
    /// If `mode` names none, all panels stay as the state has them until a mode is chosen.
    void setFirstLayout(QByteArray state, const QString& mode);
    /// Empty until one is chosen.
    QString modeName() const;
    /// In it, only the panels that the user has closed are hidden.
    QByteArray layoutState();

Q_SIGNALS:
    void modeChanged(std::size_t index);
    void problemCountChanged(int count);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QDockWidget* addPanel(const QString& title, Panel* panel, Qt::DockWidgetArea area);
    void updateTitleBars();
    void placeNewPanel(QDockWidget* dock);
    void fitSideColumn(bool wasOptimizing, int oldWidth);
    void bringToFront(QDockWidget* dock, Panel* panel);

    Panel* m_sizes;
    /// Of the right column, before the Optimize mode widened it.
    std::optional<int> m_sideWidth;
    QList<QDockWidget*> m_docks;
    QDockWidget* m_tryDock = nullptr;
    QList<Panel*> m_panels;
    QHash<QDockWidget*, Qt::DockWidgetArea> m_homes;
    QMetaObject::Connection m_runWatch;
    /// The panels that the user has switched off, which no mode shows.
    QSet<QDockWidget*> m_closed;
    std::optional<std::size_t> m_mode;
    bool m_unlocked = false;
    std::optional<QByteArray> m_firstLayout;
};

} // namespace graft
