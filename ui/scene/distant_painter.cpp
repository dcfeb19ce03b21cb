#include "ui/scene/distant_painter.h"

#include "ui/scene/painter_surface.h"

#include <QPainter>

namespace graft {
namespace {

/// Draws in whole pixels, where the painter is quickest. Titles and outlines keep their size at every zoom.
class DistantPainter {
public:
    DistantPainter(QPainter& painter, TextCache& texts, const SceneLook& look, const QRectF& area, double zoom)
        : m_painter(painter),
          m_surface(painter, texts),
          m_look(look),
          m_scene(look.scene),
          m_marks(look.marks),
          m_theme(look.theme),
          m_area(area),
          m_reach(area + (QMarginsF(300, 0, 300, 0) + 16 / zoom)),
          m_zoom(zoom) {}

    void paint() {
        if (m_scene.overview().serves(m_zoom)) {
            paintOverview();
            markSamples();
        } else {
            const std::vector<SceneItem> items = m_scene.itemsWithin(m_reach);
            paintItems(items);
            markItems(items);
        }
        if (m_marks.currentNode)
            outline(m_scene.lens().boxOf(m_marks.currentNode), m_theme.symbol);
    }

private:
    /// Below this zoom a box has no title.
    static constexpr double titleZoom = 0.2;
    static constexpr double titleHeight = 15;

    QRect pixelsOf(const QRectF& rect) const {
        const QPointF from = (clampedTo(m_reach, rect.topLeft()) - m_area.topLeft()) * m_zoom;
        const QPointF to = (clampedTo(m_reach, rect.bottomRight()) - m_area.topLeft()) * m_zoom;
        const QPoint corner(qFloor(from.x()), qFloor(from.y()));
        return {corner, QSize(std::max(1, qFloor(to.x()) - corner.x()), std::max(1, qFloor(to.y()) - corner.y()))};
    }

    /// Null if it is not there, or out of reach.
    const Box* boxInReach(BoxKey key) const {
        const Box* box = m_scene.box(key);
        return box && box->rect.intersects(m_reach) ? box : nullptr;
    }

    void paintOverview() {
        m_painter.save();
        m_painter.scale(m_zoom, m_zoom);
        m_painter.translate(-m_area.topLeft());
        m_painter.setOpacity(m_marks.traced || m_marks.tints ? SceneLook::dimmed : 1);
        m_scene.overview().paint(m_painter, m_area, m_zoom, m_theme);
        m_painter.restore();
    }

    void paintItems(const std::vector<SceneItem>& items) {
        const std::vector<const Box*> frames = m_look.framesAmong(items);
        for (const Box* frame : frames) {
            const QRect rect = pixelsOf(frame->rect);
            if (frame->rect.height() * m_zoom > 8)
                m_painter.fillRect(rect.adjusted(-1, -1, 1, 1), m_theme.border);
            m_painter.fillRect(rect, m_look.frameColour(*frame));
        }
        for (const SceneItem& item : items)
            if (!item.box)
                paintLine(item);
        for (const SceneItem& item : items)
            if (const Box* box = item.box ? m_scene.box(item.box) : nullptr; box && box->role != Box::Role::Frame)
                paintBlock(*box);
        for (const Box* frame : frames)
            if (frame->rect.top() > m_reach.top() && hasRoomForTitle(*frame))
                paintTitle(*frame);
    }

    void paintLine(const SceneItem& item) {
        QColor colour = m_look.isTraced(item) ? m_theme.wire : m_theme.border;
        if (m_look.isHighlighted(item))
            colour = m_theme.accent;
        const Polyline& line = m_scene.wire(item.wire)->line(item.branch);
        for (std::size_t i = 1; i < line.size(); ++i) {
            const QRectF run = QRectF(line[i - 1], line[i]).normalized();
            if (run.bottom() >= m_reach.top() && run.top() <= m_reach.bottom())
                m_painter.fillRect(pixelsOf(run), colour);
        }
    }

    void paintBlock(const Box& box) {
        const QRect rect = pixelsOf(box.rect);
        const bool isLit = m_look.isTraced({box.key});
        if (m_zoom < titleZoom) {
            m_painter.fillRect(rect, isLit ? m_look.colourOf(box) : m_theme.outline);
            return;
        }
        m_painter.fillRect(rect, isLit ? m_look.headerColourOf(box) : m_theme.box);
        const QRectF area(rect.left() + 3.0, rect.top(), box.rect.width() * m_zoom - 4, box.rect.height() * m_zoom);
        m_surface.text(area, box.title, m_fonts.tiny, isLit ? m_theme.text : m_theme.dim);
    }

    /// Titles stand on the right, where a frame is mostly empty. They keep their size, so one that starts just below
    /// that of an outer frame would cover it.
    bool hasRoomForTitle(const Box& frame) const {
        if (frame.rect.height() * m_zoom < 2 * titleHeight || frame.rect.width() * m_zoom < 40)
            return false;
        const Box* outer = m_scene.box(BoxKey::of(m_scene.lens().frameOf(frame.key)));
        return !outer || (frame.rect.top() - outer->rect.top()) * m_zoom > titleHeight ||
               (outer->rect.right() - frame.rect.right()) * m_zoom > 140;
    }

    /// A title is higher than its frame's header here. It grows upwards, clear of the first node's text.
    void paintTitle(const Box& frame) {
        const double lift = titleHeight - metrics::frameHeader * std::max(m_zoom, titleZoom);
        const QRectF area((frame.rect.left() - m_area.left()) * m_zoom + 3,
                          pixelsOf(frame.rect).top() - std::round(lift), frame.rect.width() * m_zoom - 6, titleHeight);
        m_surface.text(area, frame.title.mid(2), m_fonts.label, m_theme.text, Qt::AlignRight);
    }

    void outline(BoxKey key, const QColor& colour) {
        const Box* box = boxInReach(key);
        if (!box)
            return;
        const QRect rect = pixelsOf(box->rect).adjusted(-2, -2, 2, 2);
        for (const QRect& side :
             {QRect(rect.left(), rect.top(), rect.width(), 1), QRect(rect.left(), rect.bottom(), rect.width(), 1),
              QRect(rect.left(), rect.top(), 1, rect.height()), QRect(rect.right(), rect.top(), 1, rect.height())})
            m_painter.fillRect(side, colour);
    }

    void markItems(const std::vector<SceneItem>& items) {
        if (m_marks.selection.boxes.empty() && m_marks.badges.empty())
            return;
        for (const SceneItem& item : items) {
            if (m_marks.selection.boxes.contains(item.box))
                outline(item.box, m_theme.text);
            else if (m_look.isWrong(item.box))
                outline(item.box, m_theme.error);
        }
    }

    /// Of very many marks, an even sample: from so far away that looks the same.
    void markSamples() {
        constexpr std::ptrdiff_t sampleSize = 2000;
        const auto sample = [](const auto& keys) {
            return keys | std::views::stride(std::ssize(keys) / sampleSize + 1);
        };
        if (m_marks.tints)
            for (const auto& [key, tint] : m_marks.tints->sample(m_scene))
                if (const Box* box = boxInReach(key))
                    m_painter.fillRect(pixelsOf(box->rect).adjusted(-1, 0, 1, 0), tint.colour);
        if (m_marks.traced)
            for (const BoxKey key : sample(*m_marks.traced))
                if (const Box* box = boxInReach(key))
                    m_painter.fillRect(pixelsOf(box->rect), m_look.colourOf(*box));
        for (const auto& [key, badge] : sample(m_marks.badges))
            if (badge.isError)
                outline(key, m_theme.error);
        for (const BoxKey key : sample(m_marks.selection.boxes))
            outline(key, m_theme.text);
    }

    QPainter& m_painter;
    PainterSurface m_surface;
    const SceneLook& m_look;
    const Scene& m_scene;
    const Marks& m_marks;
    const Theme& m_theme;
    CanvasFonts m_fonts = CanvasFonts::make();
    QRectF m_area;
    QRectF m_reach;
    double m_zoom;
};

} // namespace

void paintFromAfar(QPainter& painter, TextCache& texts, const SceneLook& look, const QRectF& area, double zoom) {
    DistantPainter(painter, texts, look, area, zoom).paint();
}

} // namespace graft
