#pragma once

#include "ui/look/theme.h"
#include "ui/scene/box.h"

class QPainter;

namespace graft {

/// A large scene from afar, as pictures of halving size, so that a frame costs pixels and not boxes. They hold kinds
/// of things in place of colours, and so outlast a change of theme.
class Overview {
public:
    /// Empty, and never used.
    Overview() = default;
    explicit Overview(const QRectF& bounds);

    /// Whether it is as fine as the screen at that zoom.
    bool serves(double zoom) const { return !m_levels.empty() && zoom <= m_scale; }
    /// Into the finest picture; finish() then makes the others.
    void add(const Polyline& line);
    void add(const Box& box);
    void finish();
    /// Into all pictures, after an edit.
    void stamp(const Box& box, bool isPresent);

    /// The painter maps scene coordinates, at `zoom` or, as the minimap does, at a larger one across.
    void paint(QPainter& painter, const QRectF& area, double zoom, const Theme& theme) const;

private:
    struct Level {
        int width = 0;
        int height = 0;
        std::vector<std::uint8_t> pixels;
    };

    /// The pixels that `area` touches, which may be none.
    QRect pixelsOf(const QRectF& area, std::size_t level) const;
    void fill(const QRectF& area, std::size_t level, std::uint8_t ink);

    QPointF m_origin;
    double m_scale = 0;
    std::vector<Level> m_levels;
};

} // namespace graft
