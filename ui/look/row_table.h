#pragma once

#include <QTreeView>

class QSortFilterProxyModel;

namespace graft {

/// A sortable table that asks for its cells as they come into view, so it may have very many rows.
class RowTable : public QTreeView {
public:
    struct Cell {
        QString text;
        /// Sorts in place of the text, and puts that on the right.
        std::optional<double> number;
        QColor colour;
    };
    struct Column {
        QString title;
        /// 0 takes what is left, for a name. A column of numbers grows beyond it, so that none is cut.
        int width = 0;
        QString help;
    };
    using Cells = std::function<Cell(std::size_t row, int column)>;

    explicit RowTable(const QString& name);

    /// Told of the row that the user clicks or moves to.
    std::function<void(std::size_t)> onChosen;

    void show(std::vector<Column> columns, std::size_t rows, Cells cells);
    /// Without telling of it.
    void choose(std::size_t row);

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitColumns();
    void widenNumberColumns();
    void fitNameColumn();

    class Source;
    Source* m_source;
    QSortFilterProxyModel* m_sorted;
    std::optional<int> m_nameColumn;
    bool m_isChoosing = false;
};

} // namespace graft
