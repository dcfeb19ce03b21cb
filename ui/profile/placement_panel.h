#pragma once

#include "ui/workspace/panel.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace graft {

class RowTable;

/// Which provider took the nodes: those that fell back and why, the partitions, and the copies between them.
class PlacementPanel : public Panel {
public:
    PlacementPanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    void showSummary();
    void listFallbacks(const Shared<Placement>& placement);
    void listPartitions(const Shared<Placement>& placement);
    void listCopies(const Shared<Placement>& placement);

    QPushButton* m_place;
    QPushButton* m_fix;
    QComboBox* m_listing;
    QPushButton* m_clear;
    QLabel* m_summary;
    RowTable* m_table;
};

} // namespace graft
