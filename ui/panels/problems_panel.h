#pragma once

#include "ui/workspace/panel.h"

class QLabel;
class QTreeWidget;

namespace graft {

class VerdictBar;

/// What is wrong with the model. Choosing a problem goes to it, and choosing its fix applies that.
class ProblemsPanel : public Panel {
    Q_OBJECT

public:
    ProblemsPanel();

Q_SIGNALS:
    void countChanged(int count);

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    QTreeWidget* m_table;
    QLabel* m_empty;
    VerdictBar* m_verdicts;
    std::vector<Problem> m_shown;
};

} // namespace graft
