#include "ui/scene/label_painter.h"

#include "ui/look/display_text.h"

namespace graft {
namespace {

/// Between a box and the labels under it.
constexpr double labelGap = 2;

/// Of a box that has outputs.
QPointF startOfShapes(const Box& box) {
    const double rightmost = std::ranges::max(box.outputs | std::views::transform(&BoxPort::x));
    return {box.rect.center().x() + rightmost + metrics::labelIndent, box.rect.bottom() + labelGap};
}

} // namespace

void LabelPainter::paint(const Box& box) {
    if (box.outputs.empty())
        return;
    const std::vector<ValueId> values = box.labelledValues(m_look.shapes);
    const double leftmost = std::ranges::min(box.outputs | std::views::transform(&BoxPort::x));
    paintRanges(box, values, box.rect.center().x() + leftmost - metrics::labelIndent);
    QRectF line(startOfShapes(box), QSizeF(Box::widestLabel, Box::labelHeight));
    for (const ValueId id : values) {
        paintShape(line, id);
        line.translate(0, Box::labelHeight);
    }
}

const std::vector<LabelPainter::Piece>& LabelPainter::piecesOf(ValueId id) {
    const onnx::TypeProto* type = m_look.shapes.type(id);
    const auto [known, isNew] = m_pieces.try_emplace(type);
    std::vector<Piece>& pieces = known->second;
    if (!isNew)
        return pieces;
    for (const TypePiece& piece : labelPieces(type)) {
        if (pieces.empty() || pieces.back().isSymbol != piece.isSymbol)
            pieces.push_back({.isSymbol = piece.isSymbol});
        pieces.back().text += toDisplayText(piece.text);
    }
    for (Piece& piece : pieces)
        piece.width = m_surface.widthOf(piece.text, piece.isSymbol ? m_fonts.symbol : m_fonts.label, Box::widestLabel);
    return pieces;
}

void LabelPainter::paintShape(QRectF area, ValueId id) {
    for (const Piece& piece : piecesOf(id)) {
        const bool fits = piece.width <= area.width();
        // Texts are cached with their room, so all that fit get the same.
        const QSizeF room(fits ? Box::widestLabel : area.width(), area.height());
        m_surface.text({area.topLeft(), room}, piece.text, piece.isSymbol ? m_fonts.symbol : m_fonts.label,
                       piece.isSymbol ? m_look.theme.symbol : m_look.theme.dim);
        if (!fits)
            break;
        area.setLeft(area.left() + piece.width);
    }
}

/// One a line, each ending at `right`.
void LabelPainter::paintRanges(const Box& box, const std::vector<ValueId>& values, double right) {
    std::vector<Marks::Range> ranges;
    double widest = 0;
    for (const ValueId id : values) {
        const Marks::Range& range =
            ranges.emplace_back(m_look.marks.rangeOf ? m_look.marks.rangeOf(id) : Marks::Range());
        if (!range.text.isEmpty())
            widest = std::max(widest, m_surface.widthOf(range.text, m_fonts.label, Box::widestLabel));
    }
    QRectF line(right - Box::widestLabel, box.rect.bottom() + labelGap, Box::widestLabel, Box::labelHeight);
    if (widest > 0) {
        const double height = static_cast<double>(values.size()) * Box::labelHeight;
        line.translate(0, dropBelowNeighbours({right - widest, line.top(), widest, height}, box));
    }
    for (const auto& [id, range] : std::views::zip(values, ranges)) {
        paintRange(line, range, id);
        line.translate(0, Box::labelHeight);
    }
}

/// How far the ranges in `area`, under `box`, must move down to be clear of the shapes under the boxes to its left.
double LabelPainter::dropBelowNeighbours(const QRectF& area, const Box& box) {
    const double maxDrop = Box::maxLabels * Box::labelHeight;
    double drop = 0;
    for (const SceneItem& item : m_look.scene.itemsWithin(area.adjusted(-Box::widestLabel, -maxDrop, 0, 0))) {
        if (!item.box || item.box == box.key)
            continue;
        const QRectF shapes = shapesRect(*m_look.scene.box(item.box));
        if (shapes.intersects(area))
            drop = std::max(drop, shapes.bottom() - area.top());
    }
    return std::min(drop, maxDrop);
}

/// Around the shapes that are written under a box.
QRectF LabelPainter::shapesRect(const Box& box) {
    if (box.outputs.empty())
        return {};
    QRectF rect(startOfShapes(box), QSizeF(0, 0));
    for (const ValueId id : box.labelledValues(m_look.shapes)) {
        double width = 0;
        for (const Piece& piece : piecesOf(id))
            width += piece.width;
        rect.setWidth(std::max(rect.width(), std::min(width, Box::widestLabel)));
        rect.setHeight(rect.height() + Box::labelHeight);
    }
    return rect;
}

void LabelPainter::paintRange(const QRectF& area, const Marks::Range& range, ValueId id) {
    const Theme& theme = m_look.theme;
    if (range.text.isEmpty() && m_look.scene.lens().isStub(id))
        m_surface.text(area, "used by name", m_fonts.label, theme.accent, Qt::AlignRight);
    QColor colour = range.isBad ? theme.error : theme.value;
    if (range.isStale)
        colour = theme.dim;
    const double width = m_surface.text(area, range.text, m_fonts.label, colour, Qt::AlignRight);
    if (range.isStale)
        m_surface.rectangle({area.right() - width, area.center().y(), width, 1}, 0, theme.dim, {});
}

} // namespace graft
