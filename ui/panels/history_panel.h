#pragma once

#include "ui/workspace/panel.h"

class QListWidget;

namespace graft {

/// The edits so far, as recipe lines. Choosing one undoes or redoes up to it.
class HistoryPanel : public Panel {
public:
    HistoryPanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    QListWidget* m_list;
};

} // namespace graft
