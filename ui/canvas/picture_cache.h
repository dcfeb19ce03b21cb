#pragma once

#include "ui/canvas/camera.h"

#include <QImage>
#include <QRegion>

#include <functional>

namespace graft {

/// Keeps the canvas's last frame, so that a pan or a drag draws only what is new. After a zoom or a change of marks it
/// redraws for as long as one frame allows, shows the old picture in the rest, and goes on in the next.
class PictureCache {
public:
    /// Draws an area of the scene, over its background, with the area's corner at the painter's origin.
    using Draw = std::function<void(QPainter&, const QRectF& area)>;

    /// Nothing of the picture can be shown any more.
    void forget() { m_image = {}; }
    /// It is out of date, but good enough for a frame or two.
    void outdate() { m_outdated = m_image.rect(); }
    bool isComplete() const { return m_outdated.isEmpty(); }

    /// `damage` is the area of the scene that has changed.
    const QImage& picture(const Camera& camera, QSize size, double pixelRatio, const QRectF& damage,
                          const QColor& background, const Draw& draw);

private:
    void lookAt(QSize size, std::ptrdiff_t start);
    void scroll(QPoint by);
    void redraw(const QRect& rect, const QColor& background, const Draw& draw);
    QRect nextOutdated(double secondsLeft) const;

    /// Twice as many as the picture has.
    std::vector<QRgb> m_pixels;
    std::ptrdiff_t m_start = 0;
    QImage m_image;
    /// Of the scene, in pixels of the device.
    QPointF m_origin;
    double m_scale = 1;
    double m_pixelRatio = 1;
    QRegion m_outdated;
    double m_secondsPerRow = 0;
};

} // namespace graft
