#pragma once

#include "ui/workspace/panel.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QTabWidget;

namespace graft {

class LayerList;
class RowTable;
class TradeOffPlot;

/// Versions of the model at lower precisions, with what each costs and gains.
class OptimizePanel : public Panel {
public:
    OptimizePanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    QLayout* requestRows();
    QLayout* actionRow();
    void chooseSamples(bool isFolder);
    void start();
    void apply();
    void showRequest();
    void showVersions(const Shared<QuantizeFindings>& findings);
    void showChangedSamples(const Shared<QuantizeFindings>& findings);
    void showFindings();

    QComboBox* m_width;
    QComboBox* m_dialect;
    QLineEdit* m_loss;
    QLineEdit* m_samples;
    RowTable* m_versions;
    TradeOffPlot* m_plot;
    QTabWidget* m_details;
    LayerList* m_layers;
    RowTable* m_changed;
    QLabel* m_report;
    QLabel* m_findings;
    QPushButton* m_export;
    QPushButton* m_apply;
    /// What the table of versions shows.
    Shared<QuantizeFindings> m_shown;
};

} // namespace graft
