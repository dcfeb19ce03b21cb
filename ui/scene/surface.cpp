#include "ui/scene/surface.h"

namespace graft {

double Surface::text(const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                     Qt::Alignment alignment, Qt::TextElideMode elide) {
    if (text.isEmpty())
        return 0;
    const TextCache::Text& fitted = m_texts.get(text, font, area.width(), elide);
    double slack = 0;
    if (alignment == Qt::AlignHCenter)
        slack = (area.width() - fitted.width) / 2;
    else if (alignment != Qt::AlignLeft)
        slack = area.width() - fitted.width;
    write({area.left() + slack, area.center().y() - fitted.height / 2}, fitted, font, colour);
    return fitted.width;
}

double Surface::widthOf(const QString& text, const QFont& font, double room) {
    return m_texts.get(text, font, room, Qt::ElideRight).width;
}

Surface::Bend Surface::bendAt(const Polyline& line, std::size_t point) {
    const QPointF corner = line[point];
    const QPointF back = line[point - 1] - corner;
    const QPointF ahead = line[point + 1] - corner;
    // The first run may be all corner: that is how a branch leaves its trunk.
    const double roomBehind = back.manhattanLength() / (point == 1 ? 1 : 2);
    const double radius = std::min({metrics::cornerRadius, roomBehind, ahead.manhattanLength() / 2});
    if (radius <= 0)
        return {corner, corner};
    return {corner + back * radius / back.manhattanLength(), corner + ahead * radius / ahead.manhattanLength()};
}

} // namespace graft
