#pragma once

#include "core/answers/axis_names.h"
#include "core/model/records.h"
#include "ui/tensor/depiction.h"

#include <QAbstractScrollArea>

namespace graft {

/// The pictures of a depiction side by side, as large as they fit.
class PictureView : public QAbstractScrollArea {
public:
    PictureView();

    /// Is given an element of the part.
    std::function<void(std::size_t)> onClick;

    void show(Shared<Depiction> depiction);
    /// They are written along the edges of the pictures, where each has room.
    void setAxisNames(Shared<AxisNames> names);

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void arrange();
    void nameRowsAndColumns();
    void paintNames(QPainter& painter, const QRect& tile, std::size_t picture) const;
    QRect tileOf(std::size_t picture) const;
    std::optional<std::size_t> elementAt(QPoint point) const;

    Shared<Depiction> m_depiction = share(Depiction());
    QSize m_tile;
    int m_columns = 1;
    Shared<AxisNames> m_axisNames;
    /// Of the rows and the columns of each picture. Empty where they have none.
    QStringList m_rowNames;
    QStringList m_columnNames;
    /// The room that those take to the left of a picture, and above it.
    QSize m_namesRoom{0, 0};
};

} // namespace graft
