#pragma once

#include <QMainWindow>

namespace graft {

class ModelTabs;
class Panel;
class Workspace;

/// The tabs of models with the panels docked around them.
class Workbench : public QMainWindow {
public:
    explicit Workbench(ModelTabs& tabs);

    void setWorkspace(Workspace* workspace);
    const QList<QDockWidget*>& docks() const { return m_docks; }
    /// Unlocked panels have title bars, by which they can be dragged elsewhere.
    void setUnlocked(bool unlocked);
    void resetLayout();
    void restoreLayout(const QByteArray& state);

private:
    QDockWidget* addPanel(const QString& title, Panel* panel, Qt::DockWidgetArea area);
    void updateTitleBars();

    QList<QDockWidget*> m_docks;
    QList<Panel*> m_panels;
    QHash<QDockWidget*, Qt::DockWidgetArea> m_homes;
    bool m_unlocked = false;
};

} // namespace graft
