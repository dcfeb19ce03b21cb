#pragma once

#include "ui/workspace/panel.h"

class QLabel;
class QListWidget;
class QPushButton;

namespace graft {

/// The edits so far, as recipe lines. Choosing one undoes or redoes up to it.
class HistoryPanel : public Panel {
public:
    HistoryPanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    void showVerification(const Editor* editor);
    void copyAsPython();

    QListWidget* m_list;
    QLabel* m_verdict;
    QPushButton* m_undo;
    QPushButton* m_verify;
    QPushButton* m_save;
    QPushButton* m_copy;
    /// How many steps come before the first applied one that failed its verification.
    std::size_t m_beforeFailure = 0;
};

} // namespace graft
