#include "ui/panels/outline_panel.h"

#include "ui/look/two_sided_delegate.h"
#include "ui/panels/outline_model.h"
#include "ui/workspace/revealing.h"

#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTreeView>
#include <QVBoxLayout>

namespace graft {

OutlinePanel::OutlinePanel() : m_rows(new OutlineModel(this)), m_tree(new QTreeView) {
    m_tree->setObjectName("outline");
    m_tree->setAccessibleName("Outline");
    m_tree->setModel(m_rows);
    m_tree->setItemDelegate(new TwoSidedDelegate(this));
    m_tree->setUniformRowHeights(true);
    m_tree->setHeaderHidden(true);
    m_tree->setIndentation(12);
    m_tree->setTextElideMode(Qt::ElideLeft);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(3, 0, 0, 0);
    column->addWidget(m_tree);
    m_refill.setSingleShot(true);
    connect(&m_refill, &QTimer::timeout, this, &OutlinePanel::refill);
    connect(m_tree, &QTreeView::clicked, this, &OutlinePanel::goTo);
    connect(m_tree, &QTreeView::activated, this, &OutlinePanel::goTo);
    connect(m_tree, &QTreeView::expanded, this,
            [this](const QModelIndex& index) { m_expanded.insert(m_rows->at(index).box.group()); });
    connect(m_tree, &QTreeView::collapsed, this,
            [this](const QModelIndex& index) { m_expanded.erase(m_rows->at(index).box.group()); });
    connect(m_tree->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& selected) {
                if (!m_following && !selected.isEmpty() && m_rows->at(selected.front().topLeft()).box)
                    goTo(selected.front().topLeft());
            });
}

void OutlinePanel::attach(Workspace& workspace) {
    watch(workspace.view(), &GraphView::graphChanged, [this] { refresh(); });
    watch(workspace.view(), &GraphView::rearranged, [this] { refill(); });
    // After the canvas has shown the edit.
    watch(workspace.document(), &Document::changed, [this] { m_refill.start(60); });
    watch(workspace.document(), &Document::inferred, [this] { m_tree->viewport()->update(); });
    watch(workspace.highlights(), &Highlights::selectionChanged, [this] { followSelection(); });
}

/// It starts out open as far as the canvas is, unless that is all the way.
void OutlinePanel::refresh() {
    m_expanded.clear();
    if (const Scene* scene = workspace() ? workspace()->scene() : nullptr) {
        const Grouping& grouping = scene->lens().grouping();
        for (const auto& [id, group] : grouping.groups())
            if (id && group.repeats == 0 && group.nodeCount * 2 > grouping.group({}).nodeCount)
                m_expanded.insert(id);
    }
    refill();
}

void OutlinePanel::refill() {
    m_refill.stop();
    const int scrolled = m_tree->verticalScrollBar()->value();
    m_rows->show(workspace());
    for (const GroupId id : std::set(m_expanded))
        m_tree->expand(m_rows->indexOf(BoxKey::of(id)));
    m_tree->doItemsLayout();
    m_tree->verticalScrollBar()->setValue(scrolled);
    followSelection();
}

void OutlinePanel::followSelection() {
    if (m_refill.isActive())
        return;
    const QScopedValueRollback following(m_following, true);
    const QModelIndex index = workspace() ? m_rows->indexOf(workspace()->selection().single()) : QModelIndex();
    if (!index.isValid()) {
        m_tree->clearSelection();
        return;
    }
    m_tree->setCurrentIndex(index);
    m_tree->scrollTo(index);
}

void OutlinePanel::goTo(const QModelIndex& index) {
    const OutlineModel::Row row = m_rows->at(index);
    if (!workspace())
        return;
    if (row.function) {
        workspace()->view().enter(row.function);
    } else if (workspace()->scene() && workspace()->scene()->box(row.box)) {
        workspace()->highlights().select({.boxes = {row.box}});
        Q_EMIT workspace()->view().revealed(row.box);
    } else if (row.box.node()) {
        reveal(*workspace(), row.box.node());
    } else if (row.box.group()) {
        reveal(*workspace(), row.box.group());
    } else if (row.box) {
        reveal(*workspace(), row.box.value());
    }
}

} // namespace graft
