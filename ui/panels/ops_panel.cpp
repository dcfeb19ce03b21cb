#include "ui/panels/ops_panel.h"

#include "ui/canvas/op_list.h"
#include "ui/look/widgets.h"

#include <QVBoxLayout>

namespace graft {

OpsPanel::OpsPanel() : m_list(new OpList) {
    QLabel* hint = plainLabel("Drag an op onto the graph or onto an edge. Enter adds it after the selection.", "dim");
    hint->setContentsMargins(12, 0, 10, 8);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(m_list, 1);
    column->addWidget(hint);
    connect(m_list, &OpList::chosen, this, [this](const OpOffer& op) { Q_EMIT chosen(op.argument); });
}

void OpsPanel::attach(Workspace& workspace) {
    watch(workspace.view(), &GraphView::graphChanged, [this] { refresh(); });
    watch(workspace, &Workspace::opsDeclared, [this] { refresh(); });
    watch(workspace.document(), &Document::changed, [this](const ChangeSet& changes) {
        if (changes.root)
            refresh();
    });
}

void OpsPanel::showEvent(QShowEvent*) {
    refresh();
}

void OpsPanel::refresh() {
    if (isVisible())
        m_list->showOffers(workspace() ? opsTaking(workspace()->model(), workspace()->graph())
                                       : std::vector<OpOffer>());
}

} // namespace graft
