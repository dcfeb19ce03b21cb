#include "ui/scene/scene_painter.h"

#include "ui/look/two_sided_delegate.h"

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

/// As many whole scopes from the end of a name as there is room for, and at least one.
QString fittingTail(const QString& name, const QFont& font, double room) {
    const QFontMetricsF metrics(font);
    QString tail = name.section('/', -1);
    for (int scopes = 2; scopes <= name.count('/') + 1 && metrics.horizontalAdvance(name.section('/', -scopes)) <= room;
         ++scopes)
        tail = name.section('/', -scopes);
    return tail;
}

} // namespace

ScenePainter::ScenePainter(QPainter& painter, const Scene& scene, const Shapes& shapes, const Marks& marks,
                           const Theme& theme)
    : m_painter(painter),
      m_scene(scene),
      m_shapes(shapes),
      m_marks(marks),
      m_theme(theme),
      m_fonts(CanvasFonts::make()) {}

void ScenePainter::paint(const QRectF& area, double zoom) {
    // Labels and marks stick out of their boxes.
    m_reach = area.adjusted(-Box::widestLabel - 20, -70, 140, 30);
    std::vector<SceneItem> items = m_scene.itemsWithin(m_reach);
    m_painter.save();
    m_painter.scale(zoom, zoom);
    m_painter.translate(-area.topLeft());
    if (zoom < detailZoom) {
        paintBlocks(items, zoom);
        m_painter.restore();
        return;
    }
    // Wires, then highlighted wires, then boxes, and within each in an order that does not change with the view.
    std::ranges::sort(items, {}, [this](const SceneItem& item) {
        return std::tuple(item.box ? 2 : isHighlighted(item) ? 1 : 0, item.box, item.wire, item.branch);
    });
    m_painter.setRenderHint(QPainter::Antialiasing);
    for (const SceneItem& item : items)
        item.box ? paintLabels(*m_scene.box(item.box)) : paintLine(item);
    for (const SceneItem& item : items)
        if (item.box)
            paintBox(*m_scene.box(item.box));
    m_painter.restore();
}

/// Wires are orthogonal, so pulling their points in changes nothing in view, and spares the painter huge coordinates.
QPointF ScenePainter::clamped(QPointF point) const {
    return {std::clamp(point.x(), m_reach.left(), m_reach.right()),
            std::clamp(point.y(), m_reach.top(), m_reach.bottom())};
}

const QColor& ScenePainter::colourOf(const Box& box) const {
    switch (box.role) {
    case Box::Role::Op:
        return m_theme.colourOf(box.kind);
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

void ScenePainter::paintBlocks(const std::vector<SceneItem>& items, double zoom) {
    QList<QLineF> lines;
    for (const SceneItem& item : items) {
        if (item.box)
            continue;
        const Polyline& line = m_scene.wire(item.wire)->line(item.branch);
        for (std::size_t i = 1; i < line.size(); ++i)
            if (const QLineF run(clamped(line[i - 1]), clamped(line[i]));
                (run.p2() - run.p1()).manhattanLength() * zoom > 0.5)
                lines.append(run);
    }
    m_painter.setPen(QPen(m_theme.wire, 0));
    m_painter.drawLines(lines);
    const double pixel = 1 / zoom;
    std::vector<std::pair<QRectF, QColor>> marked;
    for (const SceneItem& item : items) {
        if (!item.box)
            continue;
        const Box& box = *m_scene.box(item.box);
        const QRectF block(box.rect.topLeft(), box.rect.size().expandedTo({pixel, pixel}));
        m_painter.fillRect(block, colourOf(box));
        const auto badge = m_marks.badges.find(box.key);
        if (m_marks.selection.boxes.contains(box.key))
            marked.emplace_back(block, m_theme.text);
        else if (badge != m_marks.badges.end() && badge->second.isError)
            marked.emplace_back(block, m_theme.error);
    }
    m_painter.setBrush(Qt::NoBrush);
    for (const auto& [block, colour] : marked) {
        m_painter.setPen(QPen(colour, 0));
        m_painter.drawRect(block.adjusted(-2 * pixel, -2 * pixel, 2 * pixel, 2 * pixel));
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
    const QFontMetricsF metrics(font);
    const QString fitted = metrics.elidedText(text, elide, area.width() + 0.5);
    const double width = metrics.horizontalAdvance(fitted);
    const double slack =
        alignment == Qt::AlignLeft ? 0 : (area.width() - width) / (alignment == Qt::AlignHCenter ? 2 : 1);
    m_painter.setFont(font);
    m_painter.setPen(colour);
    m_painter.drawText(QPointF(area.left() + slack, area.center().y() + (metrics.ascent() - metrics.descent()) / 2),
                       fitted);
    return width;
}

void ScenePainter::paintBox(const Box& box) {
    const bool isOp = box.role == Box::Role::Op;
    const bool selected = m_marks.selection.boxes.contains(box.key);
    const auto badge = m_marks.badges.find(box.key);
    const bool isWrong = badge != m_marks.badges.end() && badge->second.isError;
    const QColor& border = selected ? m_theme.accent : isWrong ? m_theme.error : isOp ? m_theme.outline : colourOf(box);
    const bool isAbsent = box.role == Box::Role::Captured || box.role == Box::Role::Dangling;
    const double radius = isOp ? 7 : box.rect.height() / 2;
    m_painter.setPen(QPen(border, selected ? 2.2 : 1.1, isAbsent && !selected ? Qt::DashLine : Qt::SolidLine));
    m_painter.setBrush(box.role == Box::Role::Input ? m_theme.selection : m_theme.box);
    m_painter.drawRoundedRect(box.rect, radius, radius);
    isOp ? paintOpText(box) : paintValueText(box);
    paintPorts(box);
    paintMarks(box);
}

void ScenePainter::paintOpText(const Box& box) {
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(colourOf(box));
    m_painter.drawRoundedRect(QRectF(box.rect.left() + 7, box.rect.top() + 6, 4, Box::headerHeight - 12), 2, 2);
    QRectF header(box.rect.left() + 18, box.rect.top(), box.rect.width() - 28, Box::headerHeight);
    header.setLeft(header.left() + paintText(header, box.title, m_fonts.title, m_theme.text) + 10);
    if (header.width() > 28)
        paintText(header, fittingTail(box.subtitle, m_fonts.label, header.width()), m_fonts.label, m_theme.dim,
                  Qt::AlignRight, Qt::ElideLeft);
    for (std::size_t index = 0; index < box.rows.size(); ++index) {
        const BoxRow& row = box.rows[index];
        QRectF area = box.rowRect(index).adjusted(18, 0, -10, 0);
        area.setLeft(area.left() + paintText(area, row.label, m_fonts.text, row.opens ? m_theme.text : m_theme.dim) +
                     5);
        paintText(area, row.detail, m_fonts.text, row.opens ? m_theme.accent : m_theme.text,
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
        const bool isHollow = !port.value || port.slot < 0;
        m_painter.setPen(isHollow ? QPen(port.value ? fill : m_theme.error, 1.4) : QPen(Qt::NoPen));
        m_painter.setBrush(isHollow ? m_theme.canvas : fill);
        m_painter.drawEllipse(point, portRadius, portRadius);
        // Ports stand where they make the fewest crossings, so where there is a choice each says which it is.
        if (box.inputs.size() < 2 && port.value)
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
    QRectF area(box.rect.center().x() + rightmost + metrics::labelIndent, box.rect.bottom() + 2, Box::widestLabel,
                Box::labelHeight);
    for (const ValueId id : box.labelledValues(m_shapes)) {
        const std::vector<TypePiece> pieces = shapePieces(m_shapes.type(id));
        // After an edit a wire may have nowhere to run but here, and then passes behind the text.
        m_painter.fillRect(
            QRectF(area.topLeft(), QSizeF(std::min(area.width(), widthOfPieces(pieces, m_fonts.label)), area.height())),
            m_theme.canvas);
        drawPieces(m_painter, area, pieces, m_fonts.label, m_theme);
        area.translate(0, Box::labelHeight);
    }
    if (m_marks.rangeOf && box.outputs.size() == 1) {
        const QRectF left(box.rect.center().x() + leftmost - metrics::labelIndent - 120, box.rect.bottom() + 2, 120,
                          Box::labelHeight);
        paintText(left, m_marks.rangeOf(box.outputs.front().value), m_fonts.label, m_theme.value, Qt::AlignRight);
    }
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
    if (m_marks.currentNode && box.key == BoxKey::of(m_marks.currentNode)) {
        const QPointF tip(box.rect.left() - 7, box.rect.top() + Box::headerHeight / 2);
        const std::array arrow{tip, tip + QPointF(-14, -7), tip + QPointF(-10, 0), tip + QPointF(-14, 7)};
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(m_marks.currentFailed ? m_theme.error : m_theme.symbol);
        m_painter.drawPolygon(arrow.data(), arrow.size());
    }
}

} // namespace graft
