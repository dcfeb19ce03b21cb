#pragma once

#include "ui/workspace/panel.h"

class QComboBox;
class QLabel;
class QLineEdit;

namespace graft {

class RowTable;

/// Accuracy and agreement on many samples, and the samples on which the models differ.
class EvalPanel : public Panel {
public:
    EvalPanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    void chooseSamples(bool isFolder);
    void start();
    void showFindings();
    void showSamples(const Shared<EvalResult>& result);

    QLineEdit* m_samples;
    QComboBox* m_against;
    QLabel* m_figures;
    QLabel* m_findings;
    RowTable* m_table;
    /// The user has picked what to hold the model against, so an edit must not change that.
    bool m_hasChosenAgainst = false;
};

} // namespace graft
