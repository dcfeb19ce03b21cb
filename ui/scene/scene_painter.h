#pragma once

#include "ui/scene/label_painter.h"

class QPainter;

namespace graft {

/// Draws a scene in full detail, in the scene's own coordinates.
class ScenePainter {
public:
    /// Below this zoom boxes have only their titles, and further out they are blocks of color.
    static constexpr double detailZoom = 0.45;

    ScenePainter(Surface& surface, const SceneLook& look);

    /// Draws all that reaches into `area`.
    void paint(const QRectF& area);

private:
    void paintFrame(const Box& frame);
    void paintLine(const SceneItem& item);
    void paintBox(const Box& box);
    void paintHeaderText(const Box& box, QRectF area);
    double paintNote(const Box& box, const QRectF& area, const QString& note);
    void paintRows(const Box& box);
    void paintValueText(const Box& box);
    void paintPorts(const Box& box);
    void paintPortLabel(const Box& box, const BoxPort& port);
    void paintBadge(const Box& box);
    void paintRunMarks(const Box& box);

    Surface& m_surface;
    const SceneLook& m_look;
    const Theme& m_theme;
    LabelPainter m_labels;
    CanvasFonts m_fonts;
    QRectF m_reach;
};

/// Draws `area` of the scene in as much detail as the zoom makes legible. Its corner goes to the painter's origin.
void paintScene(QPainter& painter, TextCache& texts, const SceneLook& look, const QRectF& area, double zoom);

} // namespace graft
