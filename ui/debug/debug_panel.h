#pragma once

#include "ui/workspace/panel.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QTreeWidget;

namespace graft {

/// The call stack, the breakpoints and the watched values.
class DebugPanel : public Panel {
public:
    DebugPanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    void showEvent(QShowEvent* event) override;

private:
    QWidget* conditionsColumn();
    void takeConditions();
    void showStack();
    void showBreakpoints();
    void showWatches();

    QWidget* m_failureRow;
    QLabel* m_failure;
    QPushButton* m_reproduce;
    QTreeWidget* m_stack;
    std::vector<std::pair<QCheckBox*, bool Breakpoints::*>> m_conditions;
    QLineEdit* m_bound;
    QLineEdit* m_ops;
    QTreeWidget* m_breakpoints;
    QTreeWidget* m_watches;
};

} // namespace graft
