#include "ui/profile/roofline.h"

#include "ui/look/theme.h"

#include <QPainter>

namespace graft {

namespace {

constexpr double giga = 9;
constexpr double swatchRoom = 14;

QString powerText(int exponent) {
    return QString::number(std::pow(10, exponent), 'f', std::max(0, -exponent));
}

/// Where the slope that memory allows meets the flat that arithmetic does.
QPointF ridgeOf(const Peaks& peaks) {
    return {std::log10(peaks.flopsPerSecond / peaks.bytesPerSecond), std::log10(peaks.flopsPerSecond)};
}

} // namespace

Roofline::Roofline() : KernelChart("Roofline") {
    setAccessibleDescription("Each kernel's FLOP/s against its FLOPs per byte. The table holds the same figures.");
}

void Roofline::arrange() {
    // Those that take next to no time measure the clock, and would only stretch the scales.
    const double shortest = std::max(0.002, profile()->kernelMs * 1e-5);
    m_points.clear();
    for (const auto& [index, kernel] : std::views::enumerate(profile()->kernels)) {
        const double flops = kernel.effort.flops.value_or(0);
        if (const double bytes = kernel.effort.bytes.value_or(0);
            flops > 0 && bytes > 0 && kernel.time.median >= shortest)
            m_points.emplace_back(index,
                                  QPointF(std::log10(flops / bytes), std::log10(flops / kernel.time.median * 1000)));
    }
    std::ranges::sort(m_points, {},
                      [this](const Point& point) { return profile()->kernels[point.kernel].time.median; });
    QPolygonF all;
    for (const Point& point : m_points)
        all.append(point.place);
    if (const std::optional<Peaks>& peaks = profile()->peaks)
        all << ridgeOf(*peaks) + QPointF(1, 0.3) << ridgeOf(*peaks) - QPointF(1.5, 1.5);
    m_range = all.boundingRect().adjusted(-0.3, -0.3, 0.3, 0.3);
}

QRectF Roofline::area() const {
    // The peaks stand beside the title, or below it where there is no room.
    const int headingLines = width() < 64 * fontMetrics().averageCharWidth() + 40 && profile()->peaks ? 2 : 1;
    return QRectF(rect()).adjusted(52, headingLines * fontMetrics().height() + 4, -12, -fontMetrics().height() - 4);
}

QPointF Roofline::onScreen(QPointF place) const {
    return {area().left() + (place.x() - m_range.left()) / m_range.width() * area().width(),
            area().bottom() - (place.y() - m_range.top()) / m_range.height() * area().height()};
}

std::optional<std::size_t> Roofline::kernelAt(QPointF position) const {
    const auto distance = [&](const Point& point) { return (onScreen(point.place) - position).manhattanLength(); };
    const auto nearest = std::ranges::min_element(m_points, {}, distance);
    return nearest != m_points.end() && distance(*nearest) < 14 ? std::optional(nearest->kernel) : std::nullopt;
}

void Roofline::paintScales(QPainter& painter) const {
    const Theme& theme = Theme::current();
    const QRectF frame = area();
    const double line = fontMetrics().height();
    painter.setPen(theme.dim);
    painter.drawText(QRectF(6, 0, width(), line), "GFLOP/s against FLOPs per byte");
    for (int power = qCeil(m_range.left()); power <= m_range.right(); ++power) {
        const double x = onScreen(QPointF(power, 0)).x();
        painter.fillRect(QRectF(x, frame.top(), 1, frame.height()), theme.outline);
        painter.drawText(QRectF(x - 40, frame.bottom() + 2, 80, line), Qt::AlignHCenter, powerText(power));
    }
    const int stride = qCeil(line * m_range.height() / std::max(frame.height(), 1.0));
    for (int power = qCeil(m_range.top()); power <= m_range.bottom(); power += stride) {
        const double y = onScreen(QPointF(0, power)).y();
        painter.fillRect(QRectF(frame.left(), y, frame.width(), 1), theme.outline);
        painter.drawText(QRectF(0, y - line / 2, frame.left() - 6, line), Qt::AlignRight,
                         powerText(power - static_cast<int>(giga)));
    }
}

void Roofline::paintRoof(QPainter& painter, const Peaks& peaks) const {
    const QPointF ridge = ridgeOf(peaks);
    const double fall = std::min(ridge.x() - m_range.left(), ridge.y() - m_range.top());
    painter.setPen(QPen(Theme::current().text, 1.5));
    painter.drawPolyline(
        QPolygonF{onScreen(ridge - QPointF(fall, fall)), onScreen(ridge), onScreen({m_range.right(), ridge.y()})});
    painter.drawText(QRectF(0, 0, area().right(), area().top() - 4), Qt::AlignRight | Qt::AlignBottom,
                     QString("Peaks: %1 GB/s, %2 GFLOP/s")
                         .arg(peaks.bytesPerSecond / 1e9, 0, 'f', 0)
                         .arg(peaks.flopsPerSecond / 1e9, 0, 'f', 0));
}

double Roofline::radiusOf(const Point& point) const {
    return 2.5 + 9 * std::sqrt(profile()->kernels[point.kernel].time.median / profile()->kernelMs);
}

std::span<const Roofline::Point> Roofline::drawnPoints() const {
    constexpr std::size_t maxDrawn = 5000;
    return std::span(m_points).last(std::min(m_points.size(), maxDrawn));
}

/// Low on the right, where a kernel would be both dense and slow. The kinds of the slowest come first.
std::vector<Roofline::LegendRow> Roofline::legend() const {
    const QRectF frame = area();
    const double line = fontMetrics().height();
    std::vector<QRectF> dots;
    for (const Point& point : drawnPoints())
        dots.push_back(QRectF(onScreen(point.place), QSizeF(0, 0)) + (QMarginsF() + radiusOf(point)));
    const auto coversDot = [&dots](const QRectF& rect) {
        return std::ranges::any_of(dots, [&rect](const QRectF& dot) { return dot.intersects(rect); });
    };
    std::vector<LegendRow> rows;
    QStringList listed;
    double top = frame.bottom() - line;
    for (const Point& point : drawnPoints() | std::views::reverse) {
        const QString kind = kindOf(point.kernel);
        if (listed.contains(kind))
            continue;
        listed.append(kind);
        const double width = fontMetrics().horizontalAdvance(kind) + swatchRoom;
        QRectF rect(frame.right() - width, top, width, line);
        while (rect.top() >= frame.center().y() && coversDot(rect))
            rect.translate(0, -line / 4);
        if (rect.top() < frame.center().y())
            continue;
        rows.emplace_back(point.kernel, rect);
        top = rect.top() - line;
    }
    return rows;
}

void Roofline::paintLegend(QPainter& painter) const {
    painter.setPen(Theme::current().dim);
    for (const auto& [kernel, rect] : legend()) {
        painter.drawText(rect, Qt::AlignLeft, kindOf(kernel));
        painter.fillRect(QRectF(rect.right() - swatchRoom + 4, rect.center().y() - 4, 8, 8), colourOf(kernel));
    }
}

void Roofline::paintEvent(QPaintEvent*) {
    if (!profile())
        return;
    QPainter painter(this);
    if (m_points.empty()) {
        painter.setPen(Theme::current().dim);
        painter.drawText(
            rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap,
            "No kernel has known FLOPs and sizes. For an imported profile, first set the sizes in Run inputs.");
        return;
    }
    paintScales(painter);
    paintLegend(painter);
    painter.setRenderHint(QPainter::Antialiasing);
    if (const std::optional<Peaks>& peaks = profile()->peaks)
        paintRoof(painter, *peaks);
    for (const bool ofSelected : {false, true}) {
        painter.setPen(ofSelected ? QPen(Theme::current().text, 2) : QPen(Qt::NoPen));
        for (const Point& point : drawnPoints()) {
            if (isSelected(point.kernel) != ofSelected)
                continue;
            QColor colour = colourOf(point.kernel);
            colour.setAlphaF(ofSelected ? 1 : 0.75F);
            painter.setBrush(colour);
            painter.drawEllipse(onScreen(point.place), radiusOf(point), radiusOf(point));
        }
    }
}

} // namespace graft
