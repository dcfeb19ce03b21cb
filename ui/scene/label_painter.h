#pragma once

#include "ui/scene/scene_look.h"
#include "ui/scene/surface.h"

namespace graft {

/// Writes what stands under a box: the shape of each output on the right of its wire, and its values in a run on the
/// left.
class LabelPainter {
public:
    LabelPainter(Surface& surface, const SceneLook& look)
        : m_surface(surface), m_look(look), m_fonts(CanvasFonts::make()) {}

    void paint(const Box& box);

private:
    struct Piece {
        QString text;
        bool isSymbol = false;
        double width = 0;
    };

    const std::vector<Piece>& piecesOf(ValueId id);
    void paintShape(QRectF area, ValueId id);
    void paintRanges(const Box& box, const std::vector<ValueId>& values, double right);
    void paintRange(const QRectF& area, const Marks::Range& range, ValueId id);
    double dropBelowNeighbours(const QRectF& area, const Box& box);
    QRectF shapesRect(const Box& box);

    Surface& m_surface;
    const SceneLook& m_look;
    CanvasFonts m_fonts;
    /// Values of equal type mostly share it.
    std::unordered_map<const onnx::TypeProto*, std::vector<Piece>> m_pieces;
};

} // namespace graft
