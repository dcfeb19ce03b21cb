#include "ui/inspector/inspector.h"

#include "ui/inspector/page.h"
#include "ui/look/widgets.h"
#include "ui/tensor/values_panel.h"

#include <QScrollArea>
#include <QScrollBar>
#include <QSplitter>
#include <QVBoxLayout>

namespace graft {

Inspector::Inspector() : m_scroll(new QScrollArea) {
    m_scroll->setWidgetResizable(true);
    m_scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_scroll->setFocusPolicy(Qt::NoFocus);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    auto* parts = new QSplitter(Qt::Vertical);
    parts->setChildrenCollapsible(false);
    parts->addWidget(m_scroll);
    parts->addWidget(new ValuesPanel(true));
    parts->setSizes({5000, 5000});
    column->addWidget(parts);
    m_rebuild.setSingleShot(true);
    connect(&m_rebuild, &QTimer::timeout, this, &Inspector::refresh);
}

void Inspector::attach(Workspace& workspace) {
    // A page takes as long as a frame or a step. Where a frame is already slow, or a step's value is due, those go
    // first.
    constexpr std::size_t largeModel = 20'000;
    const auto outdated = [this, &workspace] {
        m_rebuild.start(workspace.model().nodeCount() > largeModel || workspace.run().isMoving() ? 50 : 0);
    };
    watch(workspace.highlights(), &Highlights::selectionChanged, outdated);
    watch(workspace.view(), &GraphView::graphChanged, outdated);
    watch(workspace, &Workspace::opsDeclared, outdated);
    watch(workspace.document(), &Document::changed, outdated);
}

void Inspector::refresh() {
    const Selection selection = workspace() ? workspace()->selection() : Selection();
    const bool sameSubject = std::exchange(m_shown, selection) == selection;
    QWidget* focused = window()->focusWidget();
    const QString focusedName = focused && m_scroll->isAncestorOf(focused) ? focused->objectName() : QString();
    const auto* typing = focusedName.isEmpty() ? nullptr : qobject_cast<QLineEdit*>(focused);
    const bool wasAllSelected = typing && typing->hasSelectedText();
    const int scrolled = sameSubject ? m_scroll->verticalScrollBar()->value() : 0;
    if (!focusedName.isEmpty())
        focused->clearFocus(); // Hands over what was typed.
    delete m_scroll->takeWidget();
    if (!workspace())
        return;

    auto* page = new Page(*workspace());
    if (workspace()->model().has(selection.node())) {
        describeNode(*page, selection.node());
    } else if (workspace()->model().has(selection.value())) {
        describeValue(*page, selection.value());
    } else if (selection.single().group() && workspace()->scene()) {
        describeGroup(*page, selection.single().group());
    } else if (!selection.boxes.empty()) {
        page->addTitle(QString("%1 selected").arg(selection.boxes.size()), {});
        page->addWide(plainLabel(
            "Drag to move them. Delete removes them; Shift+Delete also joins what they stood between.", "dim"));
        if (const std::vector<NodeId> nodes = workspace()->selectedNodes(); !nodes.empty())
            addCosts(*page, nodes);
    } else {
        describeModel(*page);
    }
    m_scroll->setWidget(page);
    m_scroll->verticalScrollBar()->setValue(scrolled);
    if (QWidget* again = sameSubject && !focusedName.isEmpty() ? page->findChild<QWidget*>(focusedName) : nullptr)
        again->setFocus(wasAllSelected ? Qt::TabFocusReason : Qt::OtherFocusReason);
}

} // namespace graft
