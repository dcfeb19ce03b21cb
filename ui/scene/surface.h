#pragma once

#include "core/layout/geometry.h"
#include "ui/scene/text_cache.h"

#include <QColor>

namespace graft {

/// How a line or an outline is drawn. With no color there is none.
struct Stroke {
    QColor colour;
    double width = 1;
    bool isDashed = false;
};

/// What a picture is drawn on. It has only the few shapes that a graph is made of, so that a vector file can write each
/// in a few bytes.
class Surface {
public:
    explicit Surface(TextCache& texts) : m_texts(texts) {}
    Surface(const Surface&) = delete;
    Surface& operator=(const Surface&) = delete;
    virtual ~Surface() = default;

    virtual void rectangle(const QRectF& rect, double cornerRadius, const QColor& fill, const Stroke& outline) = 0;
    /// A rectangle of which only the upper corners are round.
    virtual void header(const QRectF& rect, double cornerRadius, const QColor& fill) = 0;
    virtual void circle(QPointF centre, double radius, const QColor& fill, const Stroke& outline) = 0;
    virtual void polygon(const Polyline& corners, const QColor& fill) = 0;
    /// With its bends rounded.
    virtual void wire(const Polyline& line, const Stroke& stroke) = 0;
    /// For all that is drawn from now on.
    virtual void setOpacity(double opacity) = 0;

    /// What is drawn between these two calls belongs together, and lies near `corner`. If it has a `number`, a link can
    /// lead to it.
    virtual void beginItem(QPointF /*corner*/, std::optional<std::size_t> /*number*/) {}
    virtual void endItem() {}

    /// Writes one line in the middle of the area's height, shortened to fit. Returns the width that it took.
    double text(const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                Qt::Alignment alignment = Qt::AlignLeft, Qt::TextElideMode elide = Qt::ElideRight);
    /// The width of the text, once it is shortened to fit into `room`.
    double widthOf(const QString& text, const QFont& font, double room);

protected:
    /// `corner` is the top left one of the line.
    virtual void write(QPointF corner, const TextCache::Text& text, const QFont& font, const QColor& colour) = 0;

    /// One bend of a wire. The line is straight up to `from`, and curves around the corner to `to`.
    struct Bend {
        QPointF from;
        QPointF to;
    };
    /// At a point of the line that is neither its first nor its last.
    static Bend bendAt(const Polyline& line, std::size_t point);

private:
    TextCache& m_texts;
};

} // namespace graft
