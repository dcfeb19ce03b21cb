#pragma once

#include "ui/workspace/panel.h"

#include <QTimer>

class QTreeView;

namespace graft {

class OutlineModel;

/// The inputs, outputs, groups and nodes of the graph in view, and the model's functions.
class OutlinePanel : public Panel {
public:
    OutlinePanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    /// Keeps what is open and where it is scrolled to.
    void refill();
    void followSelection();
    void goTo(const QModelIndex& index);

    OutlineModel* m_rows;
    QTreeView* m_tree;
    std::set<GroupId> m_expanded;
    QTimer m_refill;
    bool m_following = false;
};

} // namespace graft
