#include "ui/look/row_table.h"

#include "ui/look/display_text.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSortFilterProxyModel>

namespace graft {

class RowTable::Source : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void reset(std::vector<Column> columns, std::size_t rows, Cells cells) {
        beginResetModel();
        m_columns = std::move(columns);
        m_rows = static_cast<int>(rows);
        m_cells = std::move(cells);
        endResetModel();
    }
    bool holdsNumbers(int column) const { return m_rows > 0 && m_cells(0, column).number.has_value(); }
    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_rows; }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const auto cell = [&] { return m_cells(static_cast<std::size_t>(index.row()), index.column()); };
        switch (role) {
        case Qt::DisplayRole:
            return cell().text;
        case Qt::ToolTipRole:
            return asHtml(cell().text);
        case Qt::UserRole:
            return cell().number.transform([](double number) { return QVariant(number); }).value_or(cell().text);
        case Qt::ForegroundRole:
            return cell().colour.isValid() ? QVariant(cell().colour) : QVariant();
        case Qt::TextAlignmentRole:
            return QVariant::fromValue((cell().number ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
        default:
            return {};
        }
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || std::cmp_greater_equal(section, m_columns.size()))
            return {};
        if (role == Qt::TextAlignmentRole && m_rows > 0)
            return data(index(0, section), role);
        const Column& column = m_columns[static_cast<std::size_t>(section)];
        if (role == Qt::DisplayRole)
            return column.title;
        return role == Qt::ToolTipRole ? column.help : QVariant();
    }

private:
    std::vector<Column> m_columns;
    int m_rows = 0;
    Cells m_cells;
};

RowTable::RowTable(const QString& name) : m_source(new Source(this)), m_sorted(new QSortFilterProxyModel(this)) {
    setObjectName(name);
    setAccessibleName(name);
    m_sorted->setSourceModel(m_source);
    m_sorted->setSortRole(Qt::UserRole);
    setModel(m_sorted);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    // Exporters' names are paths that start alike.
    setTextElideMode(Qt::ElideLeft);
    header()->setStretchLastSection(false);
    header()->setSortIndicatorClearable(true);
    sortByColumn(-1, Qt::AscendingOrder);
    setSortingEnabled(true);
    constexpr int rowsMeasured = 50;
    header()->setResizeContentsPrecision(rowsMeasured);
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, &RowTable::widenNumberColumns, Qt::QueuedConnection);
    connect(m_sorted, &QAbstractItemModel::layoutChanged, this, &RowTable::widenNumberColumns, Qt::QueuedConnection);
    connect(this, &QTreeView::clicked, this, [this](const QModelIndex& index) { currentChanged(index, index); });
}

void RowTable::show(std::vector<Column> columns, std::size_t rows, Cells cells) {
    const QScopedValueRollback quiet(m_isChoosing, true);
    sortByColumn(-1, Qt::AscendingOrder);
    m_source->reset(columns, rows, std::move(cells));
    m_nameColumn.reset();
    for (const auto& [k, column] : std::views::enumerate(columns)) {
        if (column.width > 0)
            setColumnWidth(static_cast<int>(k), column.width);
        else
            m_nameColumn = static_cast<int>(k);
    }
    fitColumns();
}

void RowTable::resizeEvent(QResizeEvent* event) {
    QTreeView::resizeEvent(event);
    fitColumns();
}

void RowTable::fitColumns() {
    widenNumberColumns();
    fitNameColumn();
}

/// Only the rows in and around the view are measured, so it is done again as others come into view.
void RowTable::widenNumberColumns() {
    for (int column = 0; column < model()->columnCount(); ++column)
        if (column != m_nameColumn && m_source->holdsNumbers(column))
            setColumnWidth(column, std::max(columnWidth(column), sizeHintForColumn(column)));
}

/// Where there is no room for all columns, the last ones scroll out of sight before the names are cut to nothing.
void RowTable::fitNameColumn() {
    if (!m_nameColumn)
        return;
    constexpr int narrowest = 150;
    const int room = viewport()->width() - header()->length() + columnWidth(*m_nameColumn);
    setColumnWidth(*m_nameColumn, room >= narrowest ? room : std::max(room, std::min(viewport()->width() / 2, 260)));
}

void RowTable::choose(std::size_t row) {
    const QScopedValueRollback quiet(m_isChoosing, true);
    setCurrentIndex(m_sorted->mapFromSource(m_source->index(static_cast<int>(row), 0)));
    scrollTo(currentIndex());
}

void RowTable::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QTreeView::currentChanged(current, previous);
    // Taking the focus makes the first row current, which is no choice of the user's.
    if (onChosen && !m_isChoosing && current.isValid() && previous.isValid())
        onChosen(static_cast<std::size_t>(m_sorted->mapToSource(current).row()));
}

} // namespace graft
