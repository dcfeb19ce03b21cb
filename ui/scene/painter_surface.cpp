#include "ui/scene/painter_surface.h"

#include <QPainter>
#include <QPainterPath>

namespace graft {
namespace {

QPen penOf(const Stroke& stroke) {
    if (!stroke.colour.isValid())
        return Qt::NoPen;
    return {stroke.colour, stroke.width, stroke.isDashed ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap};
}

} // namespace

void PainterSurface::prepare(const QColor& fill, const Stroke& outline) {
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.setPen(penOf(outline));
    m_painter.setBrush(fill.isValid() ? QBrush(fill) : QBrush());
}

void PainterSurface::rectangle(const QRectF& rect, double cornerRadius, const QColor& fill, const Stroke& outline) {
    if (cornerRadius > 0) {
        prepare(fill, outline);
        m_painter.drawRoundedRect(rect, cornerRadius, cornerRadius);
        return;
    }
    // A frame may fill the screen, and is far quicker to draw in whole pixels, with a hairline around it.
    m_painter.setRenderHint(QPainter::Antialiasing, false);
    m_painter.fillRect(rect, fill);
    if (!outline.colour.isValid())
        return;
    m_painter.setPen(QPen(outline.colour, outline.width > 1 ? outline.width : 0));
    m_painter.setBrush(Qt::NoBrush);
    m_painter.drawRect(rect);
}

void PainterSurface::header(const QRectF& rect, double cornerRadius, const QColor& fill) {
    QPainterPath path(rect.bottomLeft());
    path.lineTo(rect.left(), rect.top() + cornerRadius);
    path.quadTo(rect.topLeft(), {rect.left() + cornerRadius, rect.top()});
    path.lineTo(rect.right() - cornerRadius, rect.top());
    path.quadTo(rect.topRight(), {rect.right(), rect.top() + cornerRadius});
    path.lineTo(rect.bottomRight());
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.fillPath(path, fill);
}

void PainterSurface::circle(QPointF centre, double radius, const QColor& fill, const Stroke& outline) {
    prepare(fill, outline);
    m_painter.drawEllipse(centre, radius, radius);
}

void PainterSurface::polygon(const Polyline& corners, const QColor& fill) {
    prepare(fill, {});
    m_painter.drawPolygon(corners.data(), static_cast<int>(corners.size()));
}

void PainterSurface::wire(const Polyline& line, const Stroke& stroke) {
    QPainterPath path(line.front());
    for (std::size_t point = 1; point + 1 < line.size(); ++point) {
        const Bend bend = bendAt(line, point);
        path.lineTo(bend.from);
        if (bend.to != bend.from)
            path.quadTo(line[point], bend.to);
    }
    path.lineTo(line.back());
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.strokePath(path, penOf(stroke));
}

void PainterSurface::setOpacity(double opacity) {
    m_painter.setOpacity(opacity);
}

void PainterSurface::write(QPointF corner, const TextCache::Text& text, const QFont& font, const QColor& colour) {
    m_painter.setPen(colour);
    if (m_painter.device()->devType() == QInternal::Image) {
        for (const QGlyphRun& run : text.glyphs)
            m_painter.drawGlyphRun(corner, run);
        return;
    }
    // In a file, text stays text.
    m_painter.setFont(font);
    m_painter.drawText(corner + QPointF(0, text.baseline), text.fitted);
}

} // namespace graft
