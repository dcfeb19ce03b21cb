#pragma once

#include "ui/workspace/panel.h"

class QLabel;
class QProgressBar;
class QPushButton;

namespace graft {

class Canvas;

/// What is going on in the background, and the model's figures.
class StatusLine : public Panel {
    Q_OBJECT

public:
    StatusLine();
    /// Null if no model is in front.
    void setCanvas(Canvas* canvas);
    void setProblemCount(int count);

Q_SIGNALS:
    void problemsRequested();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    QPointer<Canvas> m_canvas;
    QPushButton* m_problems;
    QLabel* m_activity;
    QProgressBar* m_progress;
    QPushButton* m_cancel;
    QLabel* m_figures;
};

} // namespace graft
