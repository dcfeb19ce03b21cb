#include "ui/optimize/trade_off_plot.h"

#include "core/profile/timing.h"
#include "core/quantize/quantize_report.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace graft {
namespace {

std::optional<QRectF> freePlaceBeside(QPointF dot, QSizeF size, const QRectF& room, std::span<const QRectF> taken) {
    constexpr double gap = 8;
    for (const double top : {-size.height() / 2, -size.height() - 1, 1.0}) {
        for (const double left : {gap, -gap - size.width()}) {
            const QRectF place(dot + QPointF(left, top), size);
            const auto overlaps = [&place](const QRectF& other) { return other.intersects(place); };
            if (room.contains(place) && std::ranges::none_of(taken, overlaps))
                return place;
        }
    }
    return std::nullopt;
}

} // namespace

TradeOffPlot::TradeOffPlot() {
    setObjectName("tradeOffPlot");
    setAccessibleName("The loss of each version against its latency");
    setMinimumHeight(110);
    setMaximumHeight(220);
}

void TradeOffPlot::show(const QuantizeFindings* findings, std::size_t chosen) {
    constexpr double headroom = 1.15;
    m_dots.clear();
    m_chosen = chosen;
    m_allowedLoss = findings ? findings->allowedLoss : 0;
    m_highestLoss = std::max(m_allowedLoss * headroom, 1e-9);
    m_longestMs = 1e-9;
    for (std::size_t index = 0; findings && index < findings->versions.size(); ++index) {
        const ModelVersion& version = findings->versions[index].version;
        if (!version.speed || !version.judgement || !std::isfinite(version.judgement->loss))
            continue;
        const Dot& dot = m_dots.emplace_back(index, toDisplayText(version.title), version.speed->latencyMs,
                                             version.judgement->loss, version.holdsLoss());
        m_highestLoss = std::max(m_highestLoss, dot.loss * headroom);
        m_longestMs = std::max(m_longestMs, dot.latencyMs * headroom);
    }
    setVisible(m_dots.size() > 1);
    update();
}

QRectF TradeOffPlot::area() const {
    const int line = fontMetrics().height();
    return rect().adjusted(fontMetrics().horizontalAdvance("100.0 %") + 16, line / 2, -12, -line - 10);
}

double TradeOffPlot::yOf(double loss) const {
    return area().bottom() - loss / m_highestLoss * area().height();
}

QPointF TradeOffPlot::placeOf(const Dot& dot) const {
    return {area().left() + dot.latencyMs / m_longestMs * area().width(), yOf(dot.loss)};
}

void TradeOffPlot::paintAxes(QPainter& painter) const {
    const Theme& theme = Theme::current();
    const QRectF inner = area();
    const double line = fontMetrics().height();
    painter.setPen(theme.outline);
    painter.drawPolyline(QPolygonF({inner.topLeft(), inner.bottomLeft(), inner.bottomRight()}));
    painter.setPen(theme.dim);
    const QRectF under(inner.left(), inner.bottom() + 8, inner.width(), line);
    painter.drawText(under, Qt::AlignLeft, "0");
    painter.drawText(under, Qt::AlignHCenter, "Loss against latency");
    painter.drawText(under, Qt::AlignRight, toDisplayText(durationText(m_longestMs)));
    const auto paintTick = [&](double loss) {
        const QRectF left(0, yOf(loss) - line / 2, inner.left() - 6, line);
        painter.drawText(left, Qt::AlignRight, toDisplayText(lossText(loss)));
    };
    const double allowedY = yOf(m_allowedLoss);
    if (inner.bottom() - allowedY > line)
        paintTick(0);
    if (allowedY - inner.top() > line)
        paintTick(m_highestLoss);
    painter.setPen(QPen(theme.symbol, 1, Qt::DashLine));
    paintTick(m_allowedLoss);
    painter.drawLine(QPointF(inner.left(), allowedY), QPointF(inner.right(), allowedY));
    painter.drawText(QRectF(inner.left(), allowedY - line, inner.width(), line), Qt::AlignRight, "allowed");
}

void TradeOffPlot::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    paintAxes(painter);
    std::vector<Dot> dots = m_dots;
    std::ranges::stable_partition(dots, [this](const Dot& dot) { return dot.version == m_chosen; });
    constexpr double chosenRadius = 6;
    const double allowedY = yOf(m_allowedLoss);
    const QSizeF allowedSize = fontMetrics().size(Qt::TextSingleLine, "allowed");
    std::vector<QRectF> taken{
        {area().left(), allowedY, area().width(), 1},
        {QPointF(area().right() - allowedSize.width(), allowedY - allowedSize.height()), allowedSize}};
    for (const Dot& dot : dots) {
        const double radius = dot.version == m_chosen ? chosenRadius : 4;
        painter.setPen(Qt::NoPen);
        painter.setBrush(dot.holdsLoss ? theme.accent : theme.symbol);
        painter.drawEllipse(placeOf(dot), radius, radius);
        taken.emplace_back(placeOf(dot) - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius));
    }
    const QRectF room(area().left(), 0, width() - area().left(), area().bottom());
    for (const Dot& dot : dots) {
        // A title that finds no free place is left out. The table has them all.
        const QSizeF size = fontMetrics().size(Qt::TextSingleLine, dot.title);
        const std::optional<QRectF> label = freePlaceBeside(placeOf(dot), size, room, taken);
        if (!label)
            continue;
        taken.push_back(*label);
        painter.setPen(dot.version == m_chosen ? theme.text : theme.dim);
        painter.drawText(*label, Qt::TextSingleLine, dot.title);
    }
}

void TradeOffPlot::mousePressEvent(QMouseEvent* event) {
    constexpr double reach = 14;
    const auto distanceTo = [&](const Dot& dot) { return QLineF(placeOf(dot), event->position()).length(); };
    const auto nearest = std::ranges::min_element(m_dots, {}, distanceTo);
    if (nearest != m_dots.end() && distanceTo(*nearest) < reach && onChosen)
        onChosen(nearest->version);
}

} // namespace graft
