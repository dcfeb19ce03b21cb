#pragma once

#include "ui/scene/surface.h"

class QPainter;

namespace graft {

/// Draws through a QPainter: on the screen, into an image or into a PDF.
class PainterSurface final : public Surface {
public:
    PainterSurface(QPainter& painter, TextCache& texts) : Surface(texts), m_painter(painter) {}

    void rectangle(const QRectF& rect, double cornerRadius, const QColor& fill, const Stroke& outline) override;
    void header(const QRectF& rect, double cornerRadius, const QColor& fill) override;
    void circle(QPointF centre, double radius, const QColor& fill, const Stroke& outline) override;
    void polygon(const Polyline& corners, const QColor& fill) override;
    void wire(const Polyline& line, const Stroke& stroke) override;
    void setOpacity(double opacity) override;

private:
    void write(QPointF corner, const TextCache::Text& text, const QFont& font, const QColor& colour) override;
    void prepare(const QColor& fill, const Stroke& outline);

    QPainter& m_painter;
};

} // namespace graft
