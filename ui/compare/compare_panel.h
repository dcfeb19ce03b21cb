#pragma once

#include "ui/workspace/panel.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace graft {

class Plot;
class RowTable;

/// What the model is compared with, and the result: a table, and for numbers a plot along the graph.
class ComparePanel : public Panel {
public:
    ComparePanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    void showFindings();
    void showValues(const Shared<Comparison>& comparison);
    void showPairs(const Shared<Comparison>& comparison);
    void showPlot(const Shared<Comparison>& comparison);
    void showChanges(const Shared<ModelDiff>& diff);
    void start(bool ofStructure);

    QComboBox* m_against;
    QPushButton* m_structure;
    QLineEdit* m_absolute;
    QLineEdit* m_relative;
    QComboBox* m_listing;
    QPushButton* m_report;
    QPushButton* m_clear;
    QLabel* m_findings;
    QWidget* m_results;
    RowTable* m_table;
    Plot* m_plot;
};

/// Asks for the file, if it is a file that the model is to be compared with.
void startComparison(Workspace& workspace, Comparer::Request request, QWidget* parent);

} // namespace graft
