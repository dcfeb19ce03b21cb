#pragma once

#include "ui/workspace/panel.h"

class QListView;

namespace graft {

class OutlineModel;

/// The inputs, outputs and nodes of the graph in view, and the model's functions.
class OutlinePanel : public Panel {
public:
    OutlinePanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    void followSelection();
    void goTo(const QModelIndex& index);

    OutlineModel* m_rows;
    QListView* m_list;
    bool m_following = false;
};

} // namespace graft
