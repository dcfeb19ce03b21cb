#include "ui/scene/scene_painter.h"

#include "ui/look/display_text.h"

#include "ui/look/colour_scales.h"
#include <QPainter>
#include <QPainterPath>

namespace graft {
namespace {

constexpr double portRadius = 3.2;

QPainterPath rounded(const Polyline& line) {
    QPainterPath path(line.front());
    for (std::size_t i = 1; i + 1 < line.size(); ++i) {
        const QPointF back = line[i - 1] - line[i];
        const QPointF ahead = line[i + 1] - line[i];
        // The first run may be all corner: that is how a branch leaves its trunk.
        const double radius =
            std::min({metrics::cornerRadius, back.manhattanLength() / (i == 1 ? 1 : 2), ahead.manhattanLength() / 2});
        path.lineTo(radius > 0 ? line[i] + back * radius / back.manhattanLength() : line[i]);
        if (radius > 0)
            path.quadTo(line[i], line[i] + ahead * radius / ahead.manhattanLength());
    }
    path.lineTo(line.back());
    return path;
}

} // namespace

ScenePainter::ScenePainter(QPainter& painter, const Scene& scene, const Shapes& shapes, const Marks& marks,
                           const Theme& theme, TextCache& texts)
    : m_painter(painter),
      m_scene(scene),
      m_shapes(shapes),
      m_marks(marks),
      m_theme(theme),
      m_texts(texts),
      m_fonts(CanvasFonts::make()) {}

void ScenePainter::paint(const QRectF& area, double zoom) {
    m_reach = area + Box::reach;
    if (zoom < detailZoom) {
        // Titles and outlines keep their size in pixels.
        m_reach = area + (QMarginsF(300, 0, 300, 0) + 16 / zoom);
        paintFromAfar(area, zoom);
        return;
    }
    std::vector<SceneItem> items = m_scene.itemsWithin(m_reach);
    m_painter.save();
    m_painter.scale(zoom, zoom);
    m_painter.translate(-area.topLeft());
    for (const Box* frame : framesAmong(items))
        paintFrame(*frame);
    std::erase_if(items, [this](const SceneItem& item) {
        return item.box.group() && m_scene.box(item.box)->role == Box::Role::Frame;
    });
    // Wires, then highlighted wires, then boxes, and within each in an order that does not change with the view.
    std::ranges::sort(items, {}, [this](const SceneItem& item) {
        const bool isBox = static_cast<bool>(item.box);
        return std::tuple(isBox, !isBox && isHighlighted(item), item.box, item.wire, item.branch);
    });
    m_painter.setRenderHint(QPainter::Antialiasing);
    for (const bool boxes : {false, true}) {
        for (const SceneItem& item : items) {
            if (m_marks.traced)
                m_painter.setOpacity(isTraced(item) ? 1 : dimmed);
            if (item.box) {
                if (boxes)
                    paintBox(*m_scene.box(item.box));
                else
                    paintLabels(*m_scene.box(item.box));
            } else if (!boxes)
                paintLine(item);
        }
    }
    m_painter.restore();
}

std::vector<const Box*> ScenePainter::framesAmong(const std::vector<SceneItem>& items) const {
    std::vector<const Box*> frames;
    for (const SceneItem& item : items)
        if (const Box* box = item.box.group() ? m_scene.box(item.box) : nullptr; box && box->role == Box::Role::Frame)
            frames.push_back(box);
    std::ranges::sort(frames, {}, [](const Box* frame) { return std::pair(frame->depth, frame->key); });
    return frames;
}

/// Two shades by turns, so that deep nesting never comes near the colour of a box.
QColor ScenePainter::frameColour(const Box& frame) const {
    if (frame.depth % 2 == 1)
        return m_theme.canvas;
    return m_theme.isDark ? m_theme.canvas.lighter(117) : m_theme.canvas.darker(103);
}

void ScenePainter::paintFrame(const Box& frame) {
    const QRectF rect(clamped(frame.rect.topLeft()), clamped(frame.rect.bottomRight()));
    const bool selected = m_marks.selection.boxes.contains(frame.key);
    m_painter.setRenderHint(QPainter::Antialiasing, false);
    m_painter.fillRect(rect, frameColour(frame));
    m_painter.setPen(QPen(selected ? m_theme.accent : m_theme.outline, selected ? 2 : 0));
    m_painter.setBrush(Qt::NoBrush);
    m_painter.drawRect(rect);
    if (frame.rect.top() < m_reach.top())
        return;
    QRectF header(frame.rect.topLeft() + QPointF(10, 0), QSizeF(600, metrics::frameHeader));
    header.translate(paintText(header, frame.title, m_fonts.text, selected ? m_theme.accent : m_theme.dim) + 8, 0);
    paintText(header, frame.subtitle, m_fonts.text, m_theme.symbol);
    paintMarks(frame);
}

bool ScenePainter::isWrong(BoxKey key) const {
    const auto badge = m_marks.badges.find(key);
    return badge != m_marks.badges.end() && badge->second.isError;
}

bool ScenePainter::isTraced(const SceneItem& item) const {
    if (!m_marks.traced || item.box)
        return !m_marks.traced || m_marks.traced->contains(item.box);
    const Wire& wire = *m_scene.wire(item.wire);
    const auto leadsOn = [this](const Wire::Branch& branch) { return m_marks.traced->contains(branch.sink); };
    return m_marks.traced->contains(wire.source) &&
           (item.branch == SceneItem::trunk ? std::ranges::any_of(wire.branches, leadsOn)
                                            : leadsOn(wire.branches[item.branch]));
}

/// Wires are orthogonal, so pulling their points in changes nothing in view, and spares the painter huge coordinates.
QPointF ScenePainter::clamped(QPointF point) const {
    return {std::clamp(point.x(), m_reach.left(), m_reach.right()),
            std::clamp(point.y(), m_reach.top(), m_reach.bottom())};
}

std::optional<Tint> ScenePainter::tintOf(const Box& box) const {
    return m_marks.tints ? m_marks.tints->of(m_scene, box.key) : std::nullopt;
}

QColor ScenePainter::fillOf(const Box& box) const {
    if (const std::optional<Tint> tint = tintOf(box))
        return mixed(m_theme.box, tint->colour, 0.35);
    return box.role == Box::Role::Input ? m_theme.selection : m_theme.box;
}

QColor ScenePainter::colourOf(const Box& box) const {
    switch (box.role) {
    case Box::Role::Op:
    case Box::Role::Group:
        return m_marks.tints ? tintOf(box).value_or(Tint{.colour = m_theme.outline}).colour
                             : m_theme.colourOf(box.kind);
    case Box::Role::Input:
        return m_theme.accent;
    case Box::Role::Output:
        return m_theme.value;
    case Box::Role::Dangling:
        return m_theme.error;
    default:
        return m_theme.dim;
    }
}

bool ScenePainter::isHighlighted(const SceneItem& item) const {
    return std::ranges::any_of(std::array{m_marks.selection.edge, m_marks.hoveredEdge}, [&](const EdgeRef& edge) {
        if (edge.value != item.wire || !edge.sink || item.branch == SceneItem::trunk)
            return edge.value == item.wire;
        const Wire::Branch& branch = m_scene.wire(item.wire)->branches[static_cast<std::size_t>(item.branch)];
        return branch.sink == edge.sink && m_scene.box(branch.sink)->inputs[branch.port].slot == edge.slot;
    });
}

void ScenePainter::paintLine(const SceneItem& item) {
    const Wire& wire = *m_scene.wire(item.wire);
    Polyline line = wire.line(item.branch);
    for (QPointF& point : line)
        point = clamped(point);
    const bool highlighted = isHighlighted(item);
    QPen pen(highlighted ? m_theme.accent : m_theme.wire, highlighted ? 2.4 : 1.4, Qt::SolidLine, Qt::FlatCap);
    m_painter.strokePath(rounded(line), pen);
    if (wire.isStub && item.branch != SceneItem::trunk) {
        const Box& source = *m_scene.box(wire.source);
        paintText({line.front() + QPointF(-70, -13), QSizeF(140, 12)},
                  source.subtitle.isEmpty() ? source.title : source.subtitle, m_fonts.tiny, pen.color(),
                  Qt::AlignHCenter, Qt::ElideLeft);
    }
}

double ScenePainter::paintText(const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                               Qt::Alignment alignment, Qt::TextElideMode elide) {
    if (text.isEmpty())
        return 0;
    const TextCache::Text& fitted = m_texts.get(text, font, area.width(), elide);
    double slack = 0;
    if (alignment == Qt::AlignHCenter)
        slack = (area.width() - fitted.width) / 2;
    else if (alignment != Qt::AlignLeft)
        slack = area.width() - fitted.width;
    const QPointF corner(area.left() + slack, area.center().y() - fitted.height / 2);
    m_painter.setPen(colour);
    // In a file, text stays text.
    if (m_painter.device()->devType() == QInternal::Image) {
        for (const QGlyphRun& run : fitted.glyphs)
            m_painter.drawGlyphRun(corner, run);
    } else {
        m_painter.setFont(font);
        m_painter.drawText(corner + QPointF(0, fitted.baseline), fitted.fitted);
    }
    return fitted.width;
}

void ScenePainter::paintBox(const Box& box) {
    const bool isOp = !box.key.value();
    const bool selected = m_marks.selection.boxes.contains(box.key);
    QColor border = isOp ? m_theme.outline : colourOf(box);
    if (selected)
        border = m_theme.accent;
    else if (isWrong(box.key))
        border = m_theme.error;
    const bool isAbsent = box.role == Box::Role::Captured || box.role == Box::Role::Dangling;
    const double radius = isOp ? 7 : box.rect.height() / 2;
    m_painter.setPen(QPen(border, selected ? 2.2 : 1.1, isAbsent && !selected ? Qt::DashLine : Qt::SolidLine));
    m_painter.setBrush(fillOf(box));
    // A group looks like a stack of cards.
    if (box.key.group())
        m_painter.drawRoundedRect(box.rect.adjusted(4, 3, 3, 3), radius, radius);
    m_painter.drawRoundedRect(box.rect, radius, radius);
    if (isOp)
        paintOpText(box);
    else
        paintValueText(box);
    paintPorts(box);
    paintMarks(box);
}

void ScenePainter::paintOpText(const Box& box) {
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(colourOf(box));
    m_painter.drawRoundedRect(QRectF(box.rect.left() + 7, box.rect.top() + 6, 4, Box::headerHeight - 12), 2, 2);
    QRectF header(box.rect.left() + 18, box.rect.top(), box.rect.width() - 28, Box::headerHeight);
    const std::optional<Tint> tint = tintOf(box);
    if (tint)
        header.setRight(header.right() -
                        paintText(header.adjusted(header.width() / 3, 0, 0, 0), tint->note, m_fonts.label, m_theme.text,
                                  Qt::AlignRight) -
                        8);
    else if (box.key.group())
        header.setRight(header.right() -
                        paintText(header, box.subtitle, m_fonts.label,
                                  box.subtitle.startsWith("×") ? m_theme.symbol : m_theme.dim, Qt::AlignRight) -
                        8);
    header.setLeft(header.left() +
                   paintText(header, box.title, m_fonts.title, m_theme.text, Qt::AlignLeft,
                             box.key.group() ? Qt::ElideMiddle : Qt::ElideRight) +
                   10);
    // The frames around a node say the rest of its name.
    if (header.width() > 28 && box.key.node() && !tint)
        paintText(header, box.subtitle.section('/', -1), m_fonts.label, m_theme.dim, Qt::AlignRight, Qt::ElideLeft);
    for (std::size_t index = 0; index < box.rows.size(); ++index) {
        const BoxRow& row = box.rows[index];
        QRectF area = box.rowRect(index).adjusted(18, 0, -10, 0);
        area.setLeft(area.left() +
                     paintText(area, row.label, m_fonts.text, row.opens || tint ? m_theme.text : m_theme.dim) +
                     (row.label.isEmpty() ? 0 : 5));
        if (row.kind == BoxRow::Kind::Sizes)
            paintText(area, sizesRowText(m_shapes, row.value), m_fonts.symbol, m_theme.symbol);
        else
            paintText(area, row.detail, m_fonts.text,
                      row.opens || row.kind == BoxRow::Kind::Stub ? m_theme.accent : m_theme.text,
                      row.opens ? Qt::AlignRight : Qt::AlignLeft);
    }
}

void ScenePainter::paintValueText(const Box& box) {
    QRectF area = box.rect.adjusted(14, 0, -14, 0);
    if (!box.subtitle.isEmpty())
        area.setRight(area.right() - paintText(area, box.subtitle, m_fonts.label, colourOf(box), Qt::AlignRight) - 8);
    paintText(area, box.title, m_fonts.text, m_theme.text, Qt::AlignHCenter, Qt::ElideMiddle);
}

void ScenePainter::paintPorts(const Box& box) {
    const QColor fill = m_theme.isDark ? m_theme.wire.lighter(140) : m_theme.wire;
    for (const BoxPort& port : box.inputs) {
        const QPointF point = box.inputPoint(port);
        const bool isHollow = !port.value || (port.slot < 0 && box.key.node());
        const QColor ring = port.value ? fill : m_theme.error;
        m_painter.setPen(isHollow ? QPen(ring, 1.4) : QPen(Qt::NoPen));
        m_painter.setBrush(isHollow ? m_theme.canvas : fill);
        m_painter.drawEllipse(point, portRadius, portRadius);
        // Ports stand where they make the fewest crossings, so where there is a choice each says which it is.
        if (port.label.isEmpty() || (box.inputs.size() < 2 && port.value))
            continue;
        double room = 70;
        for (const BoxPort& other : box.inputs)
            room = other.x > port.x ? std::min(room, other.x - port.x - 7) : room;
        const bool isFirst =
            std::ranges::none_of(box.inputs, [&port](const BoxPort& other) { return other.x < port.x; });
        const QColor& colour = port.value ? m_theme.dim : m_theme.error;
        if (isFirst)
            paintText({point + QPointF(-75, -13), QSizeF(70, 11)}, port.label, m_fonts.tiny, colour, Qt::AlignRight);
        else
            paintText({point + QPointF(5, -13), QSizeF(room, 11)}, port.label, m_fonts.tiny, colour);
    }
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(fill);
    for (const BoxPort& port : box.outputs)
        m_painter.drawEllipse(box.outputPoint(port), portRadius, portRadius);
}

void ScenePainter::paintLabels(const Box& box) {
    if (box.outputs.empty())
        return;
    const auto [leftmost, rightmost] = std::ranges::minmax(box.outputs | std::views::transform(&BoxPort::x));
    QRectF area(box.rect.center().x() + rightmost + metrics::labelIndent, box.rect.bottom() + labelGap,
                Box::widestLabel, Box::labelHeight);
    const std::vector<ValueId> values = box.labelledValues(m_shapes);
    paintRanges(box, values, box.rect.center().x() + leftmost - metrics::labelIndent);
    for (const ValueId id : values) {
        QRectF rest = area;
        for (const TypePiece& piece : labelPieces(m_shapes.type(id))) {
            const QString text = toDisplayText(piece.text);
            const QFont& font = piece.isSymbol ? m_fonts.symbol : m_fonts.label;
            const double width = m_texts.get(text, font, Box::widestLabel, Qt::ElideRight).width;
            const bool fits = width <= rest.width();
            paintText({rest.topLeft(), QSizeF(fits ? Box::widestLabel : rest.width(), rest.height())}, text, font,
                      piece.isSymbol ? m_theme.symbol : m_theme.dim);
            if (!fits)
                break;
            rest.setLeft(rest.left() + width);
        }
        area.translate(0, Box::labelHeight);
    }
}

/// One a line, each ending at `right`.
void ScenePainter::paintRanges(const Box& box, const std::vector<ValueId>& values, double right) {
    std::vector<Marks::Range> ranges;
    double widest = 0;
    for (const ValueId id : values) {
        const Marks::Range& range = ranges.emplace_back(m_marks.rangeOf ? m_marks.rangeOf(id) : Marks::Range());
        if (!range.text.isEmpty())
            widest = std::max(widest, m_texts.get(range.text, m_fonts.label, Box::widestLabel, Qt::ElideRight).width);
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
double ScenePainter::dropBelowNeighbours(const QRectF& area, const Box& box) {
    const double maxDrop = Box::maxLabels * Box::labelHeight;
    double drop = 0;
    for (const SceneItem& item : m_scene.itemsWithin(area.adjusted(-Box::widestLabel, -maxDrop, 0, 0))) {
        if (!item.box || item.box == box.key)
            continue;
        const QRectF shapes = shapesRect(*m_scene.box(item.box));
        if (shapes.intersects(area))
            drop = std::max(drop, shapes.bottom() - area.top());
    }
    return std::min(drop, maxDrop);
}

/// Around the shapes that paintLabels() writes under a box.
QRectF ScenePainter::shapesRect(const Box& box) {
    if (box.outputs.empty())
        return {};
    const double rightmost = std::ranges::max(box.outputs | std::views::transform(&BoxPort::x));
    QRectF rect(box.rect.center().x() + rightmost + metrics::labelIndent, box.rect.bottom() + labelGap, 0, 0);
    for (const ValueId id : box.labelledValues(m_shapes)) {
        double width = 0;
        for (const TypePiece& piece : labelPieces(m_shapes.type(id))) {
            const QFont& font = piece.isSymbol ? m_fonts.symbol : m_fonts.label;
            width += m_texts.get(toDisplayText(piece.text), font, Box::widestLabel, Qt::ElideRight).width;
        }
        rect.setWidth(std::max(rect.width(), std::min(width, Box::widestLabel)));
        rect.setHeight(rect.height() + Box::labelHeight);
    }
    return rect;
}

void ScenePainter::paintRange(const QRectF& area, const Marks::Range& range, ValueId id) {
    if (range.text.isEmpty() && m_scene.lens().isStub(id))
        paintText(area, "used by name", m_fonts.label, m_theme.accent, Qt::AlignRight);
    QColor colour = range.isBad ? m_theme.error : m_theme.value;
    if (range.isStale)
        colour = m_theme.dim;
    const double width = paintText(area, range.text, m_fonts.label, colour, Qt::AlignRight);
    if (range.isStale)
        m_painter.fillRect(QRectF(area.right() - width, area.center().y(), width, 1), m_theme.dim);
}

void ScenePainter::paintMarks(const Box& box) {
    if (const auto badge = m_marks.badges.find(box.key); badge != m_marks.badges.end()) {
        const QRectF disc(box.rect.topRight() + QPointF(-10, -6), QSizeF(15, 15));
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(badge->second.isError ? m_theme.error : m_theme.symbol);
        m_painter.drawEllipse(disc);
        paintText(disc, badge->second.isError ? "×" : "!", m_fonts.title, m_theme.canvas, Qt::AlignHCenter,
                  Qt::ElideNone);
    }
    if (box.role != Box::Role::Frame)
        paintRunMarks(box);
}

void ScenePainter::paintRunMarks(const Box& box) {
    QPointF tip(box.rect.left() - 7, box.rect.top() + Box::headerHeight / 2);
    const bool isOwn = m_marks.breakpoints.contains(box.key);
    if (isOwn || (box.key.node() && !m_marks.breakOps.empty() && m_marks.breakOps.contains(box.title.toLower()))) {
        m_painter.setPen(QPen(m_theme.error, 1.6));
        m_painter.setBrush(isOwn ? m_theme.error : m_theme.canvas);
        m_painter.drawEllipse(tip - QPointF(5, 0), 5, 5);
        tip.rx() -= 14;
    }
    const auto isHere = [&](NodeId id) { return id && m_scene.lens().boxOf(id) == box.key; };
    const bool isCurrent = isHere(m_marks.currentNode);
    if (isCurrent || std::ranges::any_of(m_marks.callers, isHere)) {
        const std::array arrow{tip, tip + QPointF(-14, -7), tip + QPointF(-10, 0), tip + QPointF(-14, 7)};
        m_painter.setPen(Qt::NoPen);
        const QColor& ofCurrent = m_marks.currentFailed ? m_theme.error : m_theme.symbol;
        m_painter.setBrush(isCurrent ? ofCurrent : m_theme.dim);
        m_painter.drawPolygon(arrow.data(), arrow.size());
    }
}

} // namespace graft
