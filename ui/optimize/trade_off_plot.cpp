#include "ui/optimize/trade_off_plot.h"

#include "core/profile/timing.h"
#include "core/quantize/quantize_report.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace graft {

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
    std::vector<QRectF> taken;
    for (const Dot& dot : dots) {
        const QPointF centre = placeOf(dot);
        const bool isChosen = dot.version == m_chosen;
        const double radius = isChosen ? 6 : 4;
        painter.setPen(Qt::NoPen);
        painter.setBrush(dot.holdsLoss ? theme.accent : theme.symbol);
        painter.drawEllipse(centre, radius, radius);
        // A title that would run into another is left out. The table has them all.
        QRectF label(QPointF(), fontMetrics().size(Qt::TextSingleLine, dot.title));
        label.moveBottomLeft(centre + QPointF(8, -1));
        if (label.right() > width())
            label.moveRight(centre.x() - 8);
        label.moveTop(std::max(label.top(), 0.0));
        if (std::ranges::any_of(taken, [&label](const QRectF& other) { return other.intersects(label); }))
            continue;
        taken.push_back(label);
        painter.setPen(isChosen ? theme.text : theme.dim);
        painter.drawText(label, Qt::TextSingleLine, dot.title);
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
