#include "ui/scene/overview.h"

#include <QImage>
#include <QPainter>

namespace graft {
namespace {

// Where pixels merge, the higher ink wins. Layers come last, as they tell a model's build.
constexpr std::uint8_t wireInk = 1;
constexpr std::uint8_t valueInk = 2;

std::uint8_t inkOf(OpKind kind) {
    return static_cast<std::uint8_t>(valueInk + opKindCount - std::to_underlying(kind));
}

std::uint8_t inkOf(const Box& box) {
    return box.key.value() ? valueInk : inkOf(box.kind);
}

} // namespace

Overview::Overview(const QRectF& bounds) : m_origin(bounds.topLeft()) {
    constexpr double maxPixels = 6e6;
    constexpr double finest = 0.04;
    m_scale = std::min(finest, std::sqrt(maxPixels / std::max(1.0, bounds.width() * bounds.height())));
    const QSize size = (bounds.size() * m_scale).toSize() + QSize(2, 2);
    m_levels.push_back({size.width(), size.height(),
                        std::vector<std::uint8_t>(static_cast<std::size_t>(size.width()) * size.height())});
}

QRect Overview::pixelsOf(const QRectF& area, std::size_t level) const {
    const double scale = std::ldexp(m_scale, -static_cast<int>(level));
    const auto pixel = [&](QPointF point) {
        const QPointF place = (point - m_origin) * scale;
        return QPoint(static_cast<int>(std::clamp(std::floor(place.x()), -1.0, 1e9)),
                      static_cast<int>(std::clamp(std::floor(place.y()), -1.0, 1e9)));
    };
    return QRect(pixel(area.topLeft()), pixel(area.bottomRight())) &
           QRect(0, 0, m_levels[level].width, m_levels[level].height);
}

void Overview::fill(const QRectF& area, std::size_t level, std::uint8_t ink) {
    const QRect rect = pixelsOf(area, level);
    for (std::ptrdiff_t y = rect.top(); y <= rect.bottom(); ++y)
        std::fill_n(m_levels[level].pixels.begin() + y * m_levels[level].width + rect.left(), rect.width(), ink);
}

void Overview::add(const Polyline& line) {
    for (std::size_t i = 1; i < line.size(); ++i)
        fill(QRectF(line[i - 1], line[i]).normalized(), 0, wireInk);
}

void Overview::add(const Box& box) {
    if (box.role != Box::Role::Frame)
        fill(box.rect, 0, inkOf(box));
}

void Overview::finish() {
    while (std::max(m_levels.back().width, m_levels.back().height) > 64) {
        const Level& fine = m_levels.back();
        Level coarse{(fine.width + 1) / 2, (fine.height + 1) / 2};
        coarse.pixels.resize(static_cast<std::size_t>(coarse.width) * coarse.height);
        for (std::ptrdiff_t y = 0; y < fine.height; ++y) {
            const std::uint8_t* from = fine.pixels.data() + y * fine.width;
            std::uint8_t* to = coarse.pixels.data() + y / 2 * coarse.width;
            for (int x = 0; x < fine.width; ++x)
                to[x / 2] = std::max(to[x / 2], from[x]);
        }
        m_levels.push_back(std::move(coarse));
    }
}

void Overview::stamp(const Box& box, bool isPresent) {
    // A coarse pixel holds other boxes too, so only the finest is wiped.
    for (std::size_t level = 0; level < m_levels.size() && box.role != Box::Role::Frame && (isPresent || level == 0);
         ++level)
        fill(box.rect, level, isPresent ? inkOf(box) : 0);
}

void Overview::paint(QPainter& painter, const QRectF& area, double zoom, const Theme& theme) const {
    const auto level =
        std::min(static_cast<std::size_t>(std::max(0.0, std::ceil(std::log2(m_scale / zoom)))), m_levels.size() - 1);
    const QRect rect = pixelsOf(area, level);
    if (rect.isEmpty())
        return;
    QList<QRgb> colours(valueInk + opKindCount + 1, theme.accent.rgb());
    colours[0] = qRgba(0, 0, 0, 0);
    colours[wireInk] = theme.wire.rgb();
    for (int kind = 0; kind < opKindCount; ++kind)
        colours[inkOf(static_cast<OpKind>(kind))] = theme.colourOf(static_cast<OpKind>(kind)).rgb();
    const Level& picture = m_levels[level];
    QImage part(rect.size(), QImage::Format_ARGB32_Premultiplied);
    for (int y = 0; y < rect.height(); ++y)
        std::ranges::transform(
            std::span(picture.pixels)
                .subspan(static_cast<std::size_t>(y + rect.top()) * picture.width + rect.left(), rect.width()),
            reinterpret_cast<QRgb*>(part.scanLine(y)), [&colours](std::uint8_t ink) { return colours.at(ink); });
    const double scale = std::ldexp(m_scale, -static_cast<int>(level));
    const QRectF target =
        painter.transform().mapRect(QRectF(m_origin + QPointF(rect.topLeft()) / scale, QSizeF(rect.size()) / scale));
    painter.save();
    painter.resetTransform();
    painter.drawImage(QRectF(target.topLeft(), target.size().expandedTo({2, 2})), part);
    painter.restore();
}

} // namespace graft
