#include "ui/canvas/picture_cache.h"

#include "ui/scene/box.h"

#include <QElapsedTimer>
#include <QPainter>

namespace graft {
namespace {

/// Leaves time to show the frame within 16 ms.
constexpr double budgetSeconds = 0.006;

} // namespace

void PictureCache::scroll(QPoint by) {
    const QRect kept = m_image.rect() & m_image.rect().translated(by);
    for (int row = 0; row < kept.height(); ++row) {
        const int y = by.y() > 0 ? kept.bottom() - row : kept.top() + row;
        std::memmove(m_image.scanLine(y) + kept.left() * sizeof(QRgb),
                     m_image.scanLine(y - by.y()) + (kept.left() - by.x()) * sizeof(QRgb), kept.width() * sizeof(QRgb));
    }
    m_outdated = m_outdated.translated(by) & m_image.rect();
}

void PictureCache::redraw(const QRect& rect, const QColor& background, const Draw& draw) {
    QPainter painter(&m_image);
    painter.setClipRect(rect);
    painter.fillRect(rect, background);
    painter.translate(rect.topLeft());
    painter.scale(m_pixelRatio, m_pixelRatio);
    draw(painter, {(m_origin + rect.topLeft()) / m_scale, QSizeF(rect.size()) / m_scale});
    m_outdated -= rect;
}

/// As many rows as the time allows, nearest to the middle first.
QRect PictureCache::nextOutdated(double secondsLeft) const {
    constexpr int fewestRows = 48;
    const int middle = m_image.height() / 2;
    const QRect rect = *std::ranges::min_element(m_outdated, {}, [middle](const QRect& part) {
        return std::abs(std::clamp(middle, part.top(), part.bottom()) - middle);
    });
    const int rows =
        std::min(rect.height(),
                 static_cast<int>(std::clamp(secondsLeft / std::max(m_secondsPerRow, 1e-9), 1.0 * fewestRows, 1e6)));
    return {rect.left(), std::clamp(middle - rows / 2, rect.top(), rect.bottom() + 1 - rows), rect.width(), rows};
}

const QImage& PictureCache::picture(const Camera& camera, QSize size, double pixelRatio, std::span<const QRectF> damage,
                                    const QColor& background, const Draw& draw) {
    QElapsedTimer clock;
    clock.start();
    const auto elapsed = [&clock] { return static_cast<double>(clock.nsecsElapsed()) * 1e-9; };
    const double scale = camera.zoom * pixelRatio;
    // Whole pixels, so that text and lines stay sharp while panning.
    const QPointF origin(std::round(camera.origin.x() * scale), std::round(camera.origin.y() * scale));
    const QRect whole({}, size * pixelRatio);
    const QRectF formerPlace(m_origin * (scale / m_scale) - origin, QSizeF(whole.size()) * (scale / m_scale));
    const bool keepsSome = m_image.size() == whole.size() && pixelRatio == m_pixelRatio &&
                           formerPlace.intersects(whole) && std::abs(std::log2(scale / m_scale)) < 2;
    const bool zooms = keepsSome && scale != m_scale;
    QRegion wrong;
    if (!keepsSome) {
        if (m_image.size() != whole.size())
            m_image = QImage(whole.size(), QImage::Format_RGB32);
        wrong = whole;
        m_outdated = {};
    } else if (zooms) {
        m_former.swap(m_image);
        if (m_image.size() != whole.size())
            m_image = QImage(whole.size(), QImage::Format_RGB32);
        m_outdated = whole;
    } else if (origin != m_origin) {
        scroll((m_origin - origin).toPoint());
        wrong = QRegion(whole) - formerPlace.toRect();
    }
    m_origin = origin;
    m_scale = scale;
    m_pixelRatio = pixelRatio;

    QRect damaged;
    for (const QRectF& area : damage) {
        const QRectF reach =
            area.adjusted(-Box::reach.right(), -Box::reach.bottom(), Box::reach.left(), Box::reach.top());
        damaged |=
            (QRectF(reach.topLeft() * scale - origin, reach.size() * scale).adjusted(-4, -4, 4, 4) & QRectF(whole))
                .toAlignedRect();
    }
    // A long wire damages much, and then it can wait like the rest.
    if (damaged.height() * m_secondsPerRow * damaged.width() / std::max(1, whole.width()) < budgetSeconds)
        wrong += damaged;
    else
        m_outdated += damaged;
    for (const QRect& rect : wrong)
        redraw(rect, background, draw);
    while (!m_outdated.isEmpty()) {
        const QRect rect = nextOutdated(budgetSeconds - elapsed());
        const double before = elapsed();
        redraw(rect, background, draw);
        if (rect.width() * 2 > whole.width())
            m_secondsPerRow = (elapsed() - before) / rect.height();
        if (elapsed() > 0.8 * budgetSeconds)
            break;
    }
    if (zooms && !m_outdated.isEmpty()) {
        QPainter painter(&m_image);
        for (const QRect& rect : m_outdated) {
            painter.setClipRect(rect);
            if (!formerPlace.contains(rect))
                painter.fillRect(rect, background);
            painter.drawImage(formerPlace, m_former);
        }
    }
    return m_image;
}

} // namespace graft
