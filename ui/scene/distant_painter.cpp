// The part of ScenePainter for zooms at which ports and rows could not be read.

#include "ui/scene/scene_painter.h"

#include <QPainter>

namespace graft {
namespace {

constexpr double titleZoom = 0.2;
constexpr double titleHeight = 15;

} // namespace

/// In whole pixels, where the painter is quickest.
void ScenePainter::paintFromAfar(const QRectF& area, double zoom) {
    const auto pixelsOf = [&](const QRectF& rect) {
        const QPointF from = (clamped(rect.topLeft()) - area.topLeft()) * zoom;
        const QPointF to = (clamped(rect.bottomRight()) - area.topLeft()) * zoom;
        const QPoint corner(qFloor(from.x()), qFloor(from.y()));
        return QRect(corner, QSize(std::max(1, qFloor(to.x()) - corner.x()), std::max(1, qFloor(to.y()) - corner.y())));
    };
    if (m_scene.overview().serves(zoom)) {
        m_painter.save();
        m_painter.scale(zoom, zoom);
        m_painter.translate(-area.topLeft());
        m_painter.setOpacity(m_marks.traced || m_marks.tints ? dimmed : 1);
        m_scene.overview().paint(m_painter, area, zoom, m_theme);
        m_painter.restore();
    } else {
        const std::vector<SceneItem> items = m_scene.itemsWithin(m_reach);
        const std::vector<const Box*> frames = framesAmong(items);
        for (const Box* frame : frames) {
            const QRect rect = pixelsOf(frame->rect);
            if (frame->rect.height() * zoom > 8)
                m_painter.fillRect(rect.adjusted(-1, -1, 1, 1), m_theme.border);
            m_painter.fillRect(rect, frameColour(*frame));
        }
        for (const SceneItem& item : items) {
            const Wire* wire = item.box ? nullptr : m_scene.wire(item.wire);
            if (!wire)
                continue;
            QColor colour = isTraced(item) ? m_theme.wire : m_theme.border;
            if (isHighlighted(item))
                colour = m_theme.accent;
            const auto& line = wire->line(item.branch);
            for (std::size_t i = 1; i < line.size(); ++i) {
                const QRectF run = QRectF(line[i - 1], line[i]).normalized();
                if (run.bottom() >= m_reach.top() && run.top() <= m_reach.bottom())
                    m_painter.fillRect(pixelsOf(run), colour);
            }
        }
        for (const SceneItem& item : items)
            if (const Box* box = item.box ? m_scene.box(item.box) : nullptr; box && box->role != Box::Role::Frame)
                paintBlock(*box, pixelsOf(box->rect), zoom);
        // A title is higher than its frame's header here. It grows upwards, clear of the first node's text.
        const double lift = titleHeight - metrics::frameHeader * std::max(zoom, titleZoom);
        for (const Box* frame : frames)
            if (const QRect rect = pixelsOf(frame->rect);
                frame->rect.top() > m_reach.top() && hasRoomForTitle(*frame, zoom))
                paintText({(frame->rect.left() - area.left()) * zoom + 3, rect.top() - std::round(lift),
                           frame->rect.width() * zoom - 6, titleHeight},
                          frame->title.mid(2), m_fonts.label, m_theme.text, Qt::AlignRight);
    }
    outlineMarked(zoom, pixelsOf);
}

/// Titles stand on the right, where a frame is mostly empty. They keep their size, so one that starts just below that
/// of an outer frame would cover it.
bool ScenePainter::hasRoomForTitle(const Box& frame, double zoom) const {
    if (frame.rect.height() * zoom < 2 * titleHeight || frame.rect.width() * zoom < 40)
        return false;
    const Box* outer = m_scene.box(BoxKey::of(m_scene.lens().frameOf(frame.key)));
    return !outer || (frame.rect.top() - outer->rect.top()) * zoom > titleHeight ||
           (outer->rect.right() - frame.rect.right()) * zoom > 140;
}

void ScenePainter::paintBlock(const Box& box, const QRect& rect, double zoom) {
    const bool isLit = isTraced({box.key});
    if (zoom < titleZoom) {
        m_painter.fillRect(rect, isLit ? colourOf(box) : m_theme.outline);
        return;
    }
    m_painter.fillRect(rect, m_theme.outline);
    m_painter.fillRect(rect.adjusted(1, 1, -1, -1), fillOf(box));
    m_painter.fillRect(QRect(rect.topLeft(), QSize(3, rect.height())), isLit ? colourOf(box) : m_theme.outline);
    paintText({rect.left() + 5.0, 1.0 * rect.top(), box.rect.width() * zoom - 6, box.rect.height() * zoom}, box.title,
              m_fonts.tiny, isLit ? m_theme.text : m_theme.dim);
}

/// Of very many, an even sample: from so far away that looks the same.
void ScenePainter::outlineMarked(double zoom, const std::function<QRect(const QRectF&)>& pixelsOf) {
    const auto outline = [&](BoxKey key, const QColor& colour) {
        const Box* box = m_scene.box(key);
        if (!box || !box->rect.intersects(m_reach))
            return;
        const QRect rect = pixelsOf(box->rect).adjusted(-2, -2, 2, 2);
        for (const QRect& side :
             {QRect(rect.left(), rect.top(), rect.width(), 1), QRect(rect.left(), rect.bottom(), rect.width(), 1),
              QRect(rect.left(), rect.top(), 1, rect.height()), QRect(rect.right(), rect.top(), 1, rect.height())})
            m_painter.fillRect(side, colour);
    };
    if (m_marks.currentNode)
        outline(m_scene.lens().boxOf(m_marks.currentNode), m_theme.symbol);
    if (!m_scene.overview().serves(zoom)) {
        if (m_marks.selection.boxes.empty() && m_marks.badges.empty())
            return;
        for (const SceneItem& item : m_scene.itemsWithin(m_reach))
            if (item.box && (m_marks.selection.boxes.contains(item.box) || isWrong(item.box)))
                outline(item.box, m_marks.selection.boxes.contains(item.box) ? m_theme.text : m_theme.error);
        return;
    }
    const auto sample = [](const auto& keys) { return keys | std::views::stride(std::ssize(keys) / 2000 + 1); };
    if (m_marks.tints)
        for (const auto& [key, tint] : m_marks.tints->sample(m_scene))
            if (const Box* box = m_scene.box(key); box && box->rect.intersects(m_reach))
                m_painter.fillRect(pixelsOf(box->rect).adjusted(-1, 0, 1, 0), tint.colour);
    if (m_marks.traced)
        for (const BoxKey key : sample(*m_marks.traced))
            if (const Box* box = m_scene.box(key); box && box->rect.intersects(m_reach))
                m_painter.fillRect(pixelsOf(box->rect), colourOf(*box));
    for (const auto& [key, badge] : sample(m_marks.badges))
        if (badge.isError)
            outline(key, m_theme.error);
    for (const BoxKey key : sample(m_marks.selection.boxes))
        outline(key, m_theme.text);
}

} // namespace graft
