#include "ui/canvas/picture_cache.h"

#include <QElapsedTimer>
#include <QPainter>

namespace graft {
namespace {

/// Leaves time to show the frame within 16 ms.
constexpr double budgetSeconds = 0.004;

} // namespace

void PictureCache::lookAt(QSize size, std::ptrdiff_t start) {
    m_start = start;
    m_image =
        QImage(reinterpret_cast<uchar*>(m_pixels.data() + start), size.width(), size.height(), QImage::Format_RGB32);
}

/// The picture slides over a longer run of pixels, which moves none of them. What wraps round at its sides is redrawn.
void PictureCache::scroll(QPoint by) {
    const std::ptrdiff_t length = std::ptrdiff_t{m_image.width()} * m_image.height();
    const std::ptrdiff_t step = -(std::ptrdiff_t{by.y()} * m_image.width() + by.x());
    if (m_start + step < 0 || m_start + step + length > std::ssize(m_pixels)) {
        const std::ptrdiff_t farEnd = step > 0 ? 0 : std::ssize(m_pixels) - length;
        std::memmove(m_pixels.data() + farEnd, m_pixels.data() + m_start,
                     static_cast<std::size_t>(length) * sizeof(QRgb));
        m_start = farEnd;
    }
    lookAt(m_image.size(), m_start + step);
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
    constexpr int minRows = 48;
    const int middle = m_image.height() / 2;
    const QRect rect = *std::ranges::min_element(m_outdated, {}, [middle](const QRect& part) {
        return std::abs(std::clamp(middle, part.top(), part.bottom()) - middle);
    });
    const int rows = std::min(
        rect.height(), static_cast<int>(std::clamp(secondsLeft / std::max(m_secondsPerRow, 1e-9), 1.0 * minRows, 1e6)));
    return {rect.left(), std::clamp(middle - rows / 2, rect.top(), rect.bottom() + 1 - rows), rect.width(), rows};
}

const QImage& PictureCache::picture(const Camera& camera, QSize size, double pixelRatio, const QRectF& damage,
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
    QImage former;
    if (!keepsSome) {
        m_pixels.resize(2 * static_cast<std::size_t>(whole.width()) * whole.height());
        lookAt(whole.size(), 0);
        wrong = whole;
        m_outdated = {};
    } else if (zooms) {
        // The two halves of the run hold the former picture and the new.
        const std::ptrdiff_t half = std::ssize(m_pixels) / 2;
        if (m_start != 0 && m_start != half) {
            std::memmove(m_pixels.data(), m_pixels.data() + m_start, static_cast<std::size_t>(half) * sizeof(QRgb));
            lookAt(whole.size(), 0);
        }
        former = m_image;
        lookAt(whole.size(), half - m_start);
        m_outdated = whole;
    } else if (origin != m_origin) {
        scroll((m_origin - origin).toPoint());
        wrong = QRegion(whole) - formerPlace.toRect();
    }
    m_origin = origin;
    m_scale = scale;
    m_pixelRatio = pixelRatio;

    const QRect damaged =
        (QRectF(damage.topLeft() * scale - origin, damage.size() * scale) & QRectF(whole)).toAlignedRect();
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
            painter.drawImage(formerPlace, former);
        }
    }
    return m_image;
}

} // namespace graft
