#pragma once

#include "ui/look/theme.h"
#include "ui/scene/marks.h"
#include "ui/scene/text_cache.h"

class QPainter;

namespace graft {

/// Draws the part of a scene that lies in an area, in as much detail as the zoom makes legible.
class ScenePainter {
public:
    /// Below this zoom boxes have only their titles, and further out they are blocks of colour.
    static constexpr double detailZoom = 0.45;

    ScenePainter(QPainter& painter, const Scene& scene, const Shapes& shapes, const Marks& marks, const Theme& theme,
                 TextCache& texts);

    /// `area` is in scene coordinates; its corner goes to the painter's origin.
    void paint(const QRectF& area, double zoom);

private:
    static constexpr double dimmed = 0.25;
    /// Between a box and the labels under it.
    static constexpr double labelGap = 2;

    void paintFromAfar(const QRectF& area, double zoom);
    bool hasRoomForTitle(const Box& frame, double zoom) const;
    void paintBlock(const Box& box, const QRect& rect, double zoom);
    void outlineMarked(double zoom, const std::function<QRect(const QRectF&)>& pixelsOf);

    /// Outermost first.
    std::vector<const Box*> framesAmong(const std::vector<SceneItem>& items) const;
    QColor frameColour(const Box& frame) const;
    void paintFrame(const Box& frame);
    void paintLine(const SceneItem& item);
    void paintBox(const Box& box);
    void paintOpText(const Box& box);
    void paintValueText(const Box& box);
    void paintPorts(const Box& box);
    void paintLabels(const Box& box);
    void paintRanges(const Box& box, const std::vector<ValueId>& values, double right);
    void paintRange(const QRectF& area, const Marks::Range& range, ValueId id);
    double dropBelowNeighbours(const QRectF& area, const Box& box);
    QRectF shapesRect(const Box& box);
    void paintMarks(const Box& box);
    void paintRunMarks(const Box& box);
    /// Returns the width that it took.
    double paintText(const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                     Qt::Alignment alignment = Qt::AlignLeft, Qt::TextElideMode elide = Qt::ElideRight);
    bool isHighlighted(const SceneItem& item) const;
    bool isTraced(const SceneItem& item) const;
    bool isWrong(BoxKey key) const;

    std::optional<Tint> tintOf(const Box& box) const;
    QColor colourOf(const Box& box) const;
    QColor fillOf(const Box& box) const;
    QPointF clamped(QPointF point) const;

    QPainter& m_painter;
    const Scene& m_scene;
    const Shapes& m_shapes;
    const Marks& m_marks;
    const Theme& m_theme;
    TextCache& m_texts;
    CanvasFonts m_fonts;
    QRectF m_reach;
};

} // namespace graft
