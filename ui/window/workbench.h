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

    /// For the toolbar.
    Panel* sizesField() const { return m_sizes; }
    void setWorkspace(Workspace* workspace);
    const QList<QDockWidget*>& docks() const { return m_docks; }
    /// Unlocked panels have title bars, by which they can be dragged elsewhere.
    void setUnlocked(bool unlocked);
    void resetLayout();
    /// Brings it to the front and gives it the keys.
    void showPanel(const QString& title);
    /// Takes effect when the workbench is first shown, since docks shrink to fit the size that it has until then.
    void setFirstLayout(QByteArray state) { m_firstLayout = std::move(state); }
    QByteArray layoutState() const { return m_firstLayout ? *m_firstLayout : saveState(); }

protected:
    void showEvent(QShowEvent* event) override;

private:
    QDockWidget* addPanel(const QString& title, Panel* panel, Qt::DockWidgetArea area);
    void updateTitleBars();

    Panel* m_sizes;
    QList<QDockWidget*> m_docks;
    QList<Panel*> m_panels;
    QHash<QDockWidget*, Qt::DockWidgetArea> m_homes;
    bool m_unlocked = false;
    std::optional<QByteArray> m_firstLayout;
};

} // namespace graft
