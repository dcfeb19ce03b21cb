#include "ui/scene/scene_painter.h"

#include "ui/look/colour_scales.h"
#include "ui/scene/distant_painter.h"
#include "ui/scene/painter_surface.h"

#include <QPainter>

namespace graft {

void paintScene(QPainter& painter, TextCache& texts, const SceneLook& look, const QRectF& area, double zoom) {
    if (zoom < ScenePainter::detailZoom) {
        paintFromAfar(painter, texts, look, area, zoom);
        return;
    }
    painter.save();
    painter.scale(zoom, zoom);
    painter.translate(-area.topLeft());
    PainterSurface surface(painter, texts);
    ScenePainter(surface, look).paint(area);
    painter.restore();
}

ScenePainter::ScenePainter(Surface& surface, const SceneLook& look)
    : m_surface(surface), m_look(look), m_theme(look.theme), m_labels(surface, look), m_fonts(CanvasFonts::make()) {}

void ScenePainter::paint(const QRectF& area) {
    m_reach = area + Box::reach;
    const std::vector<SceneItem> items = m_look.scene.itemsWithin(m_reach);
    for (const Box* frame : m_look.framesAmong(items))
        paintFrame(*frame);

    std::vector<SceneItem> lines;
    std::vector<const Box*> boxes;
    for (const SceneItem& item : items) {
        if (!item.box)
            lines.push_back(item);
        else if (const Box* box = m_look.scene.box(item.box); box->role != Box::Role::Frame)
            boxes.push_back(box);
    }
    // The order must not change with the view, or parts of one frame that were drawn apart would not fit together.
    std::ranges::sort(lines, {}, [this](const SceneItem& line) {
        return std::tuple(m_look.isHighlighted(line), line.wire, line.branch);
    });
    std::ranges::sort(boxes, {}, &Box::key);

    const auto dimUnlessTraced = [this](const SceneItem& item) {
        if (m_look.marks.traced)
            m_surface.setOpacity(m_look.isTraced(item) ? 1 : SceneLook::dimmed);
    };
    for (const SceneItem& line : lines) {
        dimUnlessTraced(line);
        paintLine(line);
    }
    // A box that was dragged over a label covers it.
    for (const Box* box : boxes) {
        dimUnlessTraced({box->key});
        m_surface.beginItem(box->rect.bottomLeft(), std::nullopt);
        m_labels.paint(*box);
        m_surface.endItem();
    }
    for (const Box* box : boxes) {
        dimUnlessTraced({box->key});
        m_surface.beginItem(box->rect.topLeft(), std::hash<BoxKey>()(box->key));
        paintBox(*box);
        m_surface.endItem();
    }
    m_surface.setOpacity(1);
}

void ScenePainter::paintFrame(const Box& frame) {
    const QRectF rect(clampedTo(m_reach, frame.rect.topLeft()), clampedTo(m_reach, frame.rect.bottomRight()));
    const bool isSelected = m_look.marks.selection.boxes.contains(frame.key);
    m_surface.rectangle(rect, 0, m_look.frameColour(frame),
                        isSelected ? Stroke{m_theme.accent, 2} : Stroke{m_theme.outline});
    if (frame.rect.top() < m_reach.top())
        return;
    QRectF header(frame.rect.topLeft() + QPointF(10, 0), QSizeF(600, metrics::frameHeader));
    const double titleWidth =
        m_surface.text(header, frame.title, m_fonts.text, isSelected ? m_theme.accent : m_theme.dim);
    header.translate(titleWidth + 8, 0);
    m_surface.text(header, frame.subtitle, m_fonts.text, m_theme.symbol);
    paintBadge(frame);
}

void ScenePainter::paintLine(const SceneItem& item) {
    const Wire& wire = *m_look.scene.wire(item.wire);
    Polyline line = wire.line(item.branch);
    for (QPointF& point : line)
        point = clampedTo(m_reach, point);
    const Stroke stroke = m_look.isHighlighted(item) ? Stroke{m_theme.accent, 2.4} : Stroke{m_theme.wire, 1.4};
    m_surface.wire(line, stroke);
    if (wire.isStub && item.branch != SceneItem::trunk) {
        const Box& source = *m_look.scene.box(wire.source);
        m_surface.text({line.front() + QPointF(-70, -13), QSizeF(140, 12)},
                       source.subtitle.isEmpty() ? source.title : source.subtitle, m_fonts.tiny, stroke.colour,
                       Qt::AlignHCenter, Qt::ElideLeft);
    }
}

void ScenePainter::paintBox(const Box& box) {
    constexpr double opRadius = 7;
    const bool isOp = !box.key.value();
    const bool isAbsent = box.role == Box::Role::Captured || box.role == Box::Role::Dangling;
    Stroke outline{isOp ? m_theme.outline : m_look.colourOf(box), 1.1, isAbsent};
    if (m_look.marks.selection.boxes.contains(box.key))
        outline = {m_theme.accent, 2.2};
    else if (m_look.isWrong(box.key))
        outline.colour = m_theme.error;
    const double radius = isOp ? opRadius : box.rect.height() / 2;
    const QColor headerColour = m_look.headerColourOf(box);

    // A group looks like a stack of cards.
    if (box.key.group())
        m_surface.rectangle(box.rect.adjusted(4, 3, 3, 3), radius, m_theme.box, outline);
    m_surface.rectangle(box.rect, radius, box.rows.empty() ? headerColour : m_theme.box, outline);
    QRectF header = box.rect;
    if (!box.rows.empty()) {
        header.setBottom(box.rowRect(0).top() - 2);
        const double inset = outline.width / 2;
        m_surface.header(header.adjusted(inset, inset, -inset, 0), radius - inset, headerColour);
        paintRows(box);
    }
    if (isOp)
        paintHeaderText(box, header.adjusted(Box::padding, 0, -Box::padding, 0));
    else
        paintValueText(box);
    paintPorts(box);
    paintBadge(box);
    paintRunMarks(box);
}

/// Returns the width that it took of the header's `area`. A note that would cut the title stands above the box.
double ScenePainter::paintNote(const Box& box, const QRectF& area, const QString& note) {
    constexpr double gap = 8;
    const double needed = m_surface.widthOf(box.title, m_fonts.title, area.width()) + gap +
                          m_surface.widthOf(note, m_fonts.label, area.width());
    if (needed <= area.width())
        return m_surface.text(area, note, m_fonts.label, m_theme.text, Qt::AlignRight);
    const QRectF above(box.rect.left(), box.rect.top() - Box::labelHeight - 1, box.rect.width() - 2, Box::labelHeight);
    m_surface.text(above, note, m_fonts.label, m_theme.text, Qt::AlignRight);
    return 0;
}

void ScenePainter::paintHeaderText(const Box& box, QRectF area) {
    constexpr double gap = 8;
    constexpr double shortestName = 28;
    const QColor quiet = mixed(m_look.headerColourOf(box), m_theme.text, 0.85);
    const std::optional<Tint> tint = m_look.tintOf(box);
    // What a group or a tint says goes before the title, and a node's name after it.
    double taken = 0;
    if (tint)
        taken = paintNote(box, area, tint->note);
    else if (box.key.group())
        taken = m_surface.text(area, box.subtitle, m_fonts.label, quiet, Qt::AlignRight);
    if (taken > 0)
        area.setRight(area.right() - taken - gap);
    const Qt::TextElideMode elide = box.key.group() ? Qt::ElideMiddle : Qt::ElideRight;
    area.setLeft(area.left() + m_surface.text(area, box.title, m_fonts.title, m_theme.text, Qt::AlignLeft, elide) +
                 gap);
    if (area.width() <= shortestName || !box.key.node() || tint)
        return;
    // The frames around a node say the rest of its name.
    const QString name = box.subtitle.section('/', -1);
    // Of a name such as "node_Unsqueeze_4", the end that fits would only repeat the op.
    if (!name.contains(box.title) || m_surface.widthOf(name, m_fonts.label, Box::widestLabel) <= area.width())
        m_surface.text(area, name, m_fonts.label, quiet, Qt::AlignRight, Qt::ElideLeft);
}

void ScenePainter::paintRows(const Box& box) {
    constexpr double gap = 5;
    for (std::size_t index = 0; index < box.rows.size(); ++index) {
        const BoxRow& row = box.rows[index];
        QRectF area = box.rowRect(index).adjusted(Box::padding, 0, -Box::padding, 0);
        const bool isMainText = row.opens || row.detail.isEmpty();
        if (!row.label.isEmpty())
            area.setLeft(area.left() +
                         m_surface.text(area, row.label, m_fonts.text, isMainText ? m_theme.text : m_theme.dim) + gap);
        if (row.kind == BoxRow::Kind::Sizes) {
            m_surface.text(area, sizesRowText(m_look.shapes, row.value), m_fonts.symbol, m_theme.symbol);
            continue;
        }
        const bool isLink = row.opens || row.kind == BoxRow::Kind::Stub;
        m_surface.text(area, row.detail, m_fonts.text, isLink ? m_theme.accent : m_theme.text,
                       row.opens ? Qt::AlignRight : Qt::AlignLeft);
    }
}

void ScenePainter::paintValueText(const Box& box) {
    QRectF area = box.rect.adjusted(14, 0, -14, 0);
    if (!box.subtitle.isEmpty())
        area.setRight(area.right() -
                      m_surface.text(area, box.subtitle, m_fonts.label, m_look.colourOf(box), Qt::AlignRight) - 8);
    m_surface.text(area, box.title, m_fonts.text, m_theme.text, Qt::AlignHCenter, Qt::ElideMiddle);
}

void ScenePainter::paintPorts(const Box& box) {
    constexpr double radius = 3.2;
    const QColor fill = m_theme.isDark ? m_theme.wire.lighter(140) : m_theme.wire;
    for (const BoxPort& port : box.inputs) {
        const bool isHollow = !port.value || (port.slot < 0 && box.key.node());
        if (isHollow)
            m_surface.circle(box.inputPoint(port), radius, m_theme.canvas, {port.value ? fill : m_theme.error, 1.4});
        else
            m_surface.circle(box.inputPoint(port), radius, fill, {});
        // Ports stand where they make the fewest crossings, so where there is a choice each says which it is.
        if (!port.label.isEmpty() && (box.inputs.size() > 1 || !port.value))
            paintPortLabel(box, port);
    }
    for (const BoxPort& port : box.outputs)
        m_surface.circle(box.outputPoint(port), radius, fill, {});
}

/// That of the first port stands on its left, and each other one on the right of its port.
void ScenePainter::paintPortLabel(const Box& box, const BoxPort& port) {
    constexpr double widest = 70;
    double room = widest;
    bool isFirst = true;
    for (const BoxPort& other : box.inputs) {
        if (other.x > port.x)
            room = std::min(room, other.x - port.x - 7);
        else if (other.x < port.x)
            isFirst = false;
    }
    const QPointF point = box.inputPoint(port);
    const QColor& colour = port.value ? m_theme.dim : m_theme.error;
    if (isFirst)
        m_surface.text({point + QPointF(-widest - 5, -13), QSizeF(widest, 11)}, port.label, m_fonts.tiny, colour,
                       Qt::AlignRight);
    else
        m_surface.text({point + QPointF(5, -13), QSizeF(room, 11)}, port.label, m_fonts.tiny, colour);
}

void ScenePainter::paintBadge(const Box& box) {
    const auto badge = m_look.marks.badges.find(box.key);
    if (badge == m_look.marks.badges.end())
        return;
    const bool isError = badge->second.isError;
    const QRectF disc(box.rect.topRight() + QPointF(-10, -6), QSizeF(15, 15));
    m_surface.circle(disc.center(), disc.width() / 2, isError ? m_theme.error : m_theme.symbol, {});
    m_surface.text(disc, isError ? "×" : "!", m_fonts.title, m_theme.canvas, Qt::AlignHCenter, Qt::ElideNone);
}

void ScenePainter::paintRunMarks(const Box& box) {
    const Marks& marks = m_look.marks;
    QPointF tip(box.rect.left() - 7, box.rect.top() + Box::headerHeight / 2);
    const bool isOwn = marks.breakpoints.contains(box.key);
    if (isOwn || (box.key.node() && !marks.breakOps.empty() && marks.breakOps.contains(box.title.toLower()))) {
        m_surface.circle(tip - QPointF(5, 0), 5, isOwn ? m_theme.error : m_theme.canvas, {m_theme.error, 1.6});
        tip.rx() -= 14;
    }
    const auto isHere = [&](NodeId id) { return id && m_look.scene.lens().boxOf(id) == box.key; };
    const bool isCurrent = isHere(marks.currentNode);
    if (isCurrent || std::ranges::any_of(marks.callers, isHere)) {
        const QColor& ofCurrent = marks.currentFailed ? m_theme.error : m_theme.symbol;
        m_surface.polygon({tip, tip + QPointF(-14, -7), tip + QPointF(-10, 0), tip + QPointF(-14, 7)},
                          isCurrent ? ofCurrent : m_theme.dim);
    }
}

} // namespace graft
