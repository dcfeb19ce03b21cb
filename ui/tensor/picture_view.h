#pragma once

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

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void arrange();
    QRect tileOf(std::size_t picture) const;
    std::optional<std::size_t> elementAt(QPoint point) const;

    Shared<Depiction> m_depiction = share(Depiction());
    QSize m_tile;
    int m_columns = 1;
};

} // namespace graft
