#include "ui/workspace/panel.h"

namespace graft {

void Panel::setWorkspace(Workspace* workspace) {
    m_workspace = workspace;
    m_watcher = std::make_unique<QObject>();
    for (Panel* part : findChildren<Panel*>())
        part->setWorkspace(workspace);
    if (workspace)
        attach(*workspace);
    refresh();
}

} // namespace graft
