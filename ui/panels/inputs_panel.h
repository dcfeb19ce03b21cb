#pragma once

#include "ui/workspace/panel.h"

class QLineEdit;
class QPushButton;
class QTreeWidget;

namespace graft {

/// Where each input of a run comes from, and the sizes and seed for those that are generated.
class InputsPanel : public Panel {
public:
    InputsPanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    void change(const std::function<void(RunController::Choices&)>& edit);
    void chooseFile();
    void chooseSet(bool folder);
    void takeSizes();

    QTreeWidget* m_table;
    QLineEdit* m_sizes;
    QLineEdit* m_seed;
    std::vector<ValueId> m_inputs;
};

} // namespace graft
