#pragma once

#include "core/answers/axis_names.h"
#include "core/tensor/slice.h"
#include "core/tensor/statistics.h"

#include <QAbstractScrollArea>

class QLineEdit;

namespace graft {

/// The elements of a tensor as a table. Qt's own views keep state for each row, which 100 million would be too many
/// for.
class ElementGrid : public QAbstractScrollArea {
public:
    ElementGrid();

    /// Is given where an element lies in the whole tensor, and what the user typed there. Null makes it read-only.
    std::function<void(const Dims& index, const std::string& text)> onEdit;
    std::function<void(const QString&)> onRefusal;

    /// `part` is what `slice` picks, and `statistics` are its own. With `headings`, one for each column, it is a list
    /// and not a tensor.
    void show(Tensor part, Slice slice, const Statistics& statistics, QStringList headings = {});
    /// They stand in for the indexes, from now on.
    void setAxisNames(Shared<AxisNames> names);
    /// What the cell of an element reads as it is drawn. The element must be in or near the view.
    QString drawnText(std::size_t element) const;
    QString rowHeading(std::size_t row) const;
    QString columnHeading(std::size_t column) const;
    const Tensor& tensor() const { return m_tensor; }
    /// Counted through the part.
    std::size_t current() const { return m_current; }
    void goTo(std::size_t element, bool extends = false);
    /// The selection, or with `all` the whole part, with tabs between columns.
    void copy(bool all = false);

protected:
    bool event(QEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void arrange();
    int widestElement() const;
    int widestRowHeading() const;
    QString fitted(const QString& text, const QRect& cell) const;
    std::size_t rows() const { return (m_count + m_columns - 1) / m_columns; }
    int visibleRows() const;
    int visibleColumns() const;
    QRect rectOf(std::size_t element) const;
    std::size_t elementAt(QPoint point) const;
    bool isSelected(std::size_t element) const;

    void beginEditing(const QString& typed);

    Tensor m_tensor;
    Slice m_slice;
    Statistics m_statistics;
    QStringList m_headings;
    Shared<AxisNames> m_axisNames;
    std::size_t m_count = 0;
    std::size_t m_columns = 1;
    /// A single row is broken into lines that fit.
    bool m_wraps = false;
    QSize m_cell;
    int m_headingWidth = 0;
    std::size_t m_current = 0;
    std::size_t m_anchor = 0;
    QLineEdit* m_editor;
};

} // namespace graft
