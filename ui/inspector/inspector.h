#pragma once

#include "ui/workspace/panel.h"

#include <QTimer>

class QScrollArea;
class QSplitter;

namespace graft {

/// Shows and edits the selected node or value, or with nothing selected, the model.
class Inspector : public Panel {
public:
    Inspector();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QScrollArea* m_scroll;
    QSplitter* m_parts;
    /// A page is rebuilt from the event loop, since the edit that outdates it comes from one of its own widgets.
    QTimer m_rebuild;
    Selection m_shown;
};

} // namespace graft
