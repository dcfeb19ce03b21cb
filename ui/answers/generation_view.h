#pragma once

#include "ui/workspace/panel.h"

class QLabel;
class QPushButton;
class QSpinBox;

namespace graft {

/// The button that has a decoder generate, and the text as it grows. A click on a token steps through the pass that
/// made it.
class GenerationView : public Panel {
public:
    GenerationView();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    void toggle();
    QString textHtml() const;

    QPushButton* m_button;
    QSpinBox* m_count;
    QLabel* m_text;
    QLabel* m_summary;
    bool m_isPair = false;
};

} // namespace graft
