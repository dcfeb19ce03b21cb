#pragma once

#include "ui/workspace/panel.h"

class QLineEdit;
class QPlainTextEdit;

namespace graft {

/// Takes edit commands as recipes have them, and logs every edit with its notes.
class ConsolePanel : public Panel {
public:
    ConsolePanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QStringList completions() const;
    void enter();
    void print(const QString& text, const QColor& colour);

    QPlainTextEdit* m_log;
    QLineEdit* m_entry;
    QStringList m_entered;
    /// Where the arrow keys are in those.
    qsizetype m_recalled = 0;
};

} // namespace graft
