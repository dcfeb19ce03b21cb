#pragma once

#include "ui/workspace/panel.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QTreeWidget;

namespace graft {

/// The sets of inputs: where each input comes from, and the sizes and seed for those that are generated.
class InputsPanel : public Panel {
public:
    InputsPanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    void showEvent(QShowEvent* event) override;

private:
    struct Trial;

    QMenu* setsMenu();
    void change(const std::function<void(InputChoices&)>& edit);
    void nameSet(bool isNew);
    void chooseFile();
    void typeValues();
    void chooseSource(bool folder);
    void takeSizes();
    /// Makes the inputs in the background, to show what they come to or why they do not fit.
    void tryInputs();
    void showTrial(const Trial& trial);

    QComboBox* m_sets;
    QTreeWidget* m_table;
    QLineEdit* m_sizes;
    QLineEdit* m_seed;
    QLabel* m_refusal;
    QLabel* m_notes;
    std::vector<ValueId> m_inputs;
    JobThread m_trial;
};

} // namespace graft
