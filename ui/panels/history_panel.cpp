#include "ui/panels/history_panel.h"

#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/two_sided_delegate.h"

#include <QListWidget>
#include <QVBoxLayout>

namespace graft {

HistoryPanel::HistoryPanel() : m_list(new QListWidget) {
    m_list->setObjectName("history");
    m_list->setAccessibleName("History");
    m_list->setItemDelegate(new TwoSidedDelegate(this));
    m_list->setUniformItemSizes(true);
    m_list->setTextElideMode(Qt::ElideMiddle);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 4, 0, 0);
    column->addWidget(m_list);
    const auto goTo = [this](const QModelIndex& index) {
        workspace()->document().goToStep(static_cast<std::size_t>(index.row()));
    };
    connect(m_list, &QListWidget::clicked, this, goTo);
    connect(m_list, &QListWidget::activated, this, goTo);
}

void HistoryPanel::attach(Workspace& workspace) {
    watch(workspace.document(), &Document::historyChanged, [this] { refresh(); });
}

void HistoryPanel::refresh() {
    const Editor* editor = workspace() ? &workspace()->document().editor() : nullptr;
    const int rows = editor ? static_cast<int>(editor->steps().size()) + 1 : 0;
    while (m_list->count() > rows)
        delete m_list->takeItem(m_list->count() - 1);
    for (int row = 0; row < rows; ++row) {
        QListWidgetItem* item = row < m_list->count() ? m_list->item(row) : new QListWidgetItem(m_list);
        item->setText(row == 0 ? "As opened" : shown(editor->steps()[static_cast<std::size_t>(row) - 1].line));
        item->setToolTip(asHtml(item->text()));
        item->setData(Qt::ForegroundRole,
                      std::cmp_greater(row, editor->appliedSteps()) ? QVariant(Theme::current().dim) : QVariant());
    }
    if (editor)
        m_list->setCurrentRow(static_cast<int>(editor->appliedSteps()));
}

} // namespace graft
