#pragma once

#include "ui/workspace/panel.h"

class QComboBox;
class QLabel;
class QPushButton;
class QStackedWidget;

namespace graft {

class KernelChart;
class Plot;
class ProfileTable;

/// A profile as a table beside a timeline, a roofline plot or a sweep.
class ProfilePanel : public Panel {
public:
    ProfilePanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    QLayout* makeControls();
    QWidget* makeSweepPage();
    void showEngine();
    void showSummary();
    void showRows();
    void showSweep();
    void showSelection();
    void goTo(const ProfileRow& row);

    QComboBox* m_engine;
    QPushButton* m_keep;
    QComboBox* m_listing;
    QComboBox* m_view;
    QPushButton* m_report;
    QPushButton* m_clear;
    QLabel* m_summary;
    QWidget* m_results = nullptr;
    ProfileTable* m_table;
    QStackedWidget* m_pages;
    std::array<KernelChart*, 2> m_charts;
    Plot* m_latencies;
    Plot* m_rates;
    QWidget* m_sweepHint = nullptr;
};

} // namespace graft
