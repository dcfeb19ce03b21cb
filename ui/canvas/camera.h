#pragma once

#include <QPointF>
#include <QRectF>

namespace graft {

/// Which part of a scene a widget shows.
struct Camera {
    /// The scene's point at the widget's top left corner.
    QPointF origin;
    double zoom = 1;

    QPointF toScene(QPointF pixel) const { return origin + pixel / zoom; }
    QPointF toWidget(QPointF point) const { return (point - origin) * zoom; }
    QRectF area(QSizeF widget) const { return {origin, widget / zoom}; }
    /// Moves so that `point` is at `pixel`.
    void pin(QPointF point, QPointF pixel) { origin = point - pixel / zoom; }
};

} // namespace graft
