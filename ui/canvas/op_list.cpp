#include "ui/canvas/op_list.h"

#include "core/base/spelling.h"
#include "ui/look/display_text.h"
#include "ui/look/two_sided_delegate.h"

#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QScreen>
#include <QVBoxLayout>

namespace graft {
namespace {

/// The place of an item among the offers.
constexpr int offerRole = Qt::UserRole + 1;

class DraggableOps : public QListWidget {
protected:
    QStringList mimeTypes() const override { return {OpList::mimeType}; }

    QMimeData* mimeData(const QList<QListWidgetItem*>& items) const override {
        auto* data = new QMimeData;
        data->setData(OpList::mimeType, items.front()->data(Qt::UserRole).toByteArray());
        return data;
    }
};

} // namespace

OpList::OpList(QWidget* parent) : QFrame(parent), m_search(new QLineEdit), m_list(new DraggableOps) {
    m_search->setObjectName("opSearch");
    m_search->setAccessibleName("Search ops");
    m_search->setPlaceholderText("Search ops");
    m_list->setAccessibleName("Ops");
    m_list->setItemDelegate(new TwoSidedDelegate(this));
    m_list->setDragDropMode(QAbstractItemView::DragOnly);
    m_list->setUniformItemSizes(true);
    setFocusProxy(m_search);

    auto* searchRow = new QVBoxLayout;
    searchRow->setContentsMargins(10, 8, 10, 0);
    searchRow->addWidget(m_search);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(searchRow);
    column->addWidget(m_list);
    connect(m_search, &QLineEdit::textChanged, this, &OpList::filter);
    connect(m_list, &QListWidget::itemDoubleClicked, this, &OpList::chooseCurrent);
}

void OpList::showOffers(std::vector<OpOffer> offers) {
    m_offers = std::move(offers);
    filter();
}

/// The exact name first, then names that start with the text, names that hold it, and descriptions that do.
void OpList::filter() {
    const QString text =
        QString::fromStdString(withAmericanSpelling(m_search->text().trimmed().toLower().toStdString()));
    const auto rank = [&text](const OpOffer& entry) {
        const qsizetype at = entry.name.indexOf(text, 0, Qt::CaseInsensitive);
        if (at == 0)
            return entry.name.size() == text.size() ? 0 : 1;
        if (at > 0)
            return 2;
        return entry.summary.contains(text, Qt::CaseInsensitive) ? 3 : 4;
    };
    m_list->clear();
    for (int wanted = 0; wanted < 4; ++wanted) {
        for (const auto& [place, entry] : std::views::enumerate(m_offers)) {
            if (rank(entry) != wanted)
                continue;
            auto* item = new QListWidgetItem(entry.name, m_list);
            item->setData(Qt::UserRole, QByteArray::fromStdString(entry.argument));
            item->setData(offerRole, static_cast<qlonglong>(place));
            if (m_showsSummaries)
                item->setData(TwoSidedDelegate::SecondLine, entry.summary);
            item->setData(TwoSidedDelegate::Detail, entry.detail);
            item->setData(TwoSidedDelegate::Accent, entry.colour);
            item->setToolTip(asHtml(entry.summary));
        }
    }
    m_list->setCurrentRow(text.isEmpty() ? -1 : 0);
    if (m_list->count() > 0 || text.isEmpty())
        return;
    auto* note = new QListWidgetItem("No op here matches.", m_list);
    note->setFlags(Qt::NoItemFlags);
    if (m_showsSummaries)
        note->setData(TwoSidedDelegate::SecondLine, "It may need a Cast first, or a newer opset.");
}

void OpList::chooseCurrent() {
    if (const QListWidgetItem* item = m_list->currentItem(); item && item->data(offerRole).isValid())
        Q_EMIT chosen(OpOffer(m_offers.at(item->data(offerRole).toULongLong())));
}

void OpList::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        chooseCurrent();
    else if (event->key() == Qt::Key_Down || event->key() == Qt::Key_Up)
        m_list->setCurrentRow(
            std::max(0, std::min(m_list->currentRow() + (event->key() == Qt::Key_Down ? 1 : -1), m_list->count() - 1)));
    else
        QFrame::keyPressEvent(event);
}

void OpList::popUp(QWidget& parent, std::vector<OpOffer> offers, QPoint where,
                   const std::function<void(const OpOffer&)>& onChosen) {
    auto* popup = new OpList(&parent);
    popup->setWindowFlags(Qt::Popup);
    popup->setAttribute(Qt::WA_DeleteOnClose);
    popup->setProperty("role", "popup");
    popup->m_list->setDragDropMode(QAbstractItemView::NoDragDrop);
    popup->m_showsSummaries = true;
    putUsualOpsFirst(offers);
    popup->showOffers(std::move(offers));
    connect(popup->m_list, &QListWidget::itemClicked, popup, &OpList::chooseCurrent);
    connect(popup, &OpList::chosen, &parent, [popup, onChosen](const OpOffer& op) {
        popup->close();
        onChosen(op);
    });
    const QSize size(popup->fontMetrics().averageCharWidth() * 44 + 50, 380);
    const QRect screen = parent.screen()->availableGeometry();
    popup->setGeometry({QPoint(std::min(where.x(), screen.right() - size.width()),
                               std::min(where.y(), screen.bottom() - size.height())),
                        size});
    popup->show();
    popup->setFocus();
}

} // namespace graft
