#pragma once

#include <QRectF>
#include <QString>

namespace graft {

class Surface;
struct Theme;

/// What the two ends of the heat colors stand for.
struct HeatScale {
    QString coldest;
    QString hottest;

    /// Of its legend.
    QSizeF size() const;
    void paintLegend(Surface& surface, QPointF corner, const Theme& theme) const;
};

} // namespace graft
