#pragma once

#include "ui/workspace/panel.h"

class QTextBrowser;

namespace graft {

/// The documentation of the selected node's op, at the model's opset.
class OpReference : public Panel {
public:
    OpReference();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QTextBrowser* m_text;
    bool m_isOutdated = true;
};

} // namespace graft
