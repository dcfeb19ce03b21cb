#pragma once

#include "ui/workspace/panel.h"

class QComboBox;
class QLabel;
class QTableView;

namespace graft {

class TensorTable;

/// The data of a value of the run, or of a weight: a table, with its min, mean and max.
class ValuesPanel : public Panel {

public:
    ValuesPanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    void showEvent(QShowEvent* event) override;

private:
    std::vector<ValueId> candidates() const;
    void listValues(ValueId wanted);
    void showCurrent();
    void loadConstant(ValueId id);
    void display(const RunController::Result* result, const QString& instead = {}, ValueId weight = {});

    QComboBox* m_choice;
    QLabel* m_summary;
    QLabel* m_empty;
    QTableView* m_view;
    TensorTable* m_table;
    std::vector<ValueId> m_listed;
    /// The cell that was just edited, to come back to when the weight has been read again.
    std::optional<QPoint> m_editedCell;
    Job m_loading;
};

} // namespace graft
