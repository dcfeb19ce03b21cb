#include "ui/inspector/inspector.h"

#include "ui/inspector/page.h"
#include "ui/look/widgets.h"
#include "ui/tensor/values_panel.h"

#include <QScrollArea>
#include <QScrollBar>
#include <QSplitter>
#include <QVBoxLayout>

namespace graft {

Inspector::Inspector() : m_scroll(new QScrollArea), m_parts(new QSplitter(Qt::Vertical)) {
    m_scroll->setWidgetResizable(true);
    m_scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_scroll->setFocusPolicy(Qt::NoFocus);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    m_parts->setChildrenCollapsible(false);
    m_parts->addWidget(m_scroll);
    m_parts->addWidget(new ValuesPanel(true));
    m_parts->setSizes({5000, 5000});
    // The view of the value does not keep the panel from shrinking. See resizeEvent().
    m_parts->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
    column->addWidget(m_parts);
    m_rebuild.setSingleShot(true);
    connect(&m_rebuild, &QTimer::timeout, this, &Inspector::refresh);
}

/// A low panel has no room for the view of the value, which the Values panel has too.
void Inspector::resizeEvent(QResizeEvent*) {
    constexpr int heightForBoth = 520;
    const bool hasRoom = height() >= heightForBoth;
    if (hasRoom == m_parts->childrenCollapsible()) {
        m_parts->setChildrenCollapsible(!hasRoom);
        m_parts->setSizes({5000, hasRoom ? 5000 : 0});
    }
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
