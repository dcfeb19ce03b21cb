#pragma once

#include "ui/workspace/panel.h"

#include <QTimer>

class QComboBox;
class QLabel;
class QPushButton;

namespace graft {

/// Who takes the model: ONNX's checker, the runtime, and the target that the user chooses.
class VerdictBar : public Panel {
public:
    VerdictBar();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    void showEvent(QShowEvent* event) override;

private:
    void listTargets();
    void chooseTarget(int index);
    void ask();

    QLabel* m_checker;
    QLabel* m_runtime;
    QPushButton* m_ask;
    QPushButton* m_fixAll;
    QComboBox* m_target;
    QTimer m_pause;
};

} // namespace graft
