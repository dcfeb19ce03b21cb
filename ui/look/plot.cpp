#include "ui/look/plot.h"

#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace graft {

namespace {

QString tickText(double value) {
    const double size = std::abs(value);
    if (size < 999.5 || size >= 999.5e6)
        return QString::number(value, 'g', 3);
    if (size < 999.5e3)
        return QString::number(value / 1e3, 'g', 3) + " k";
    return QString::number(value / 1e6, 'g', 3) + " M";
}

} // namespace

Plot::Plot(const QString& name) {
    setObjectName(name);
    setAccessibleName(name);
    setMinimumSize(120, 44);
}

void Plot::show(Content content) {
    m_content = std::move(content);
    m_lowest = m_content.isBars ? 0 : INFINITY;
    m_highest = -m_lowest;
    for (const Series& series : m_content.series) {
        for (const double value : std::array{std::span(series.values), std::span(series.lows)} | std::views::join) {
            if (std::isfinite(value)) {
                m_lowest = std::min(m_lowest, value);
                m_highest = std::max(m_highest, value);
            }
        }
    }
    if (m_lowest > m_highest)
        m_lowest = m_highest = 0;
    if (m_lowest == m_highest)
        m_highest += std::max(1.0, std::abs(m_highest));
    constexpr int narrowestScale = 76;
    constexpr int tickMargins = 12;
    m_scaleWidth = narrowestScale;
    for (const Tick& tick : ticks())
        m_scaleWidth = std::max(m_scaleWidth, fontMetrics().horizontalAdvance(tick.text) + tickMargins);
    update();
}

std::vector<Plot::Tick> Plot::ticks() const {
    if (!m_content.ticks.empty())
        return m_content.ticks;
    std::vector<Tick> ticks;
    for (const double share : {0.0, 0.5, 1.0}) {
        const double value = std::lerp(m_lowest, m_highest, share);
        ticks.push_back({value, tickText(value) + m_content.unit});
    }
    return ticks;
}

void Plot::mark(std::optional<std::size_t> index) {
    m_content.marked = index;
    update();
}

QRectF Plot::area() const {
    const int line = fontMetrics().height();
    return QRectF(rect()).adjusted(hasScale() ? m_scaleWidth : 12, hasScale() ? line : 4, -12, -line - 2);
}

double Plot::xOf(double index) const {
    return area().left() + (index + 0.5) / static_cast<double>(count()) * area().width();
}

double Plot::yOf(double value) const {
    // Halves, since the range of doubles may itself be too wide for one.
    return area().bottom() - (value / 2 - m_lowest / 2) / (m_highest / 2 - m_lowest / 2) * area().height();
}

std::size_t Plot::indexAt(double x) const {
    const auto all = static_cast<double>(count());
    return static_cast<std::size_t>(std::clamp((x - area().left()) / area().width() * all, 0.0, all - 1));
}

void Plot::paintSeries(QPainter& painter, const Series& series) const {
    const double step = area().width() / static_cast<double>(count());
    const std::size_t perPoint = step >= 1 ? 1 : static_cast<std::size_t>(1 / step);
    std::optional<QPointF> before;
    painter.setPen(QPen(series.colour, 1));
    for (std::size_t first = 0; first < count(); first += perPoint) {
        double low = INFINITY;
        double high = -low;
        for (std::size_t i = first; i < std::min(first + perPoint, count()); ++i) {
            if (std::isfinite(series.values[i])) {
                low = std::min(low, series.lows.empty() ? series.values[i] : series.lows[i]);
                high = std::max(high, series.values[i]);
            }
        }
        const double x = xOf(static_cast<double>(first));
        if (low > high) {
            before.reset();
        } else if (m_content.isBars) {
            const double top = std::min(yOf(high), yOf(0) - (high > 0 ? 1 : 0));
            painter.fillRect(QRectF(QPointF(x - step / 2, top),
                                    QPointF(x + std::max(step / 2 - (step > 3 ? 1 : 0), 1 - step / 2), yOf(0))),
                             series.colour);
        } else {
            const QPointF middle(x, yOf(low / 2 + high / 2));
            const double radius = step > 6 ? 1.5 : 0.6;
            painter.fillRect(QRectF(QPointF(x - radius, yOf(high) - radius), QPointF(x + radius, yOf(low) + radius)),
                             series.colour);
            if (before)
                painter.drawLine(*before, middle);
            before = middle;
        }
    }
}

/// Long texts spread under the scale. If they would still run into each other, the first is left out.
void Plot::paintEnds(QPainter& painter, const QRectF& under) const {
    const double needed = fontMetrics().horizontalAdvance(m_content.first + "  " + m_content.last);
    QRectF room = under;
    if (needed > room.width())
        room.setLeft(std::max(0.0, room.right() - needed));
    if (needed <= room.width())
        painter.drawText(room, Qt::AlignLeft, m_content.first);
    painter.drawText(room, Qt::AlignRight, m_content.last);
}

void Plot::paintEvent(QPaintEvent*) {
    if (count() == 0)
        return;
    const Theme& theme = Theme::current();
    const QRectF frame = area();
    const double line = fontMetrics().height();
    QPainter painter(this);
    painter.setPen(theme.dim);
    if (hasScale()) {
        for (const Tick& tick : ticks()) {
            const double y = yOf(tick.value);
            painter.fillRect(QRectF(frame.left(), y, frame.width(), 1), theme.outline);
            painter.drawText(QRectF(0, y - line / 2, frame.left() - 6, line), Qt::AlignRight | Qt::AlignVCenter,
                             tick.text);
        }
    }
    const QRectF under(frame.left(), frame.bottom() + 2, frame.width(), line);
    paintEnds(painter, under);
    double free = 0;
    for (qsizetype index = 0; index < m_content.labels.size(); ++index) {
        const double half = fontMetrics().horizontalAdvance(m_content.labels[index]) / 2.0 + 3;
        if (const double x = xOf(static_cast<double>(index)); x - half >= free) {
            painter.drawText(QRectF(x - half, under.top(), 2 * half, line), Qt::AlignHCenter, m_content.labels[index]);
            free = x + half;
        }
    }
    if (m_content.marked)
        painter.fillRect(QRectF(xOf(static_cast<double>(*m_content.marked)) - 0.5, frame.top(), 1, frame.height()),
                         theme.text);
    painter.setRenderHint(QPainter::Antialiasing, !m_content.isBars);
    QRectF legend(frame.left(), 0, frame.width(), line);
    for (const Series& series : m_content.series) {
        paintSeries(painter, series);
        if (hasScale())
            painter.drawText(legend, Qt::AlignLeft, series.name);
        legend.setLeft(legend.left() + fontMetrics().horizontalAdvance(series.name) + 14);
    }
}

bool Plot::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || count() == 0 || !m_content.textAt)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), asHtml(m_content.textAt(indexAt(help->x()))), this);
    return true;
}

void Plot::mousePressEvent(QMouseEvent* event) {
    if (const auto onClick = m_content.onClick; onClick && count() > 0)
        onClick(indexAt(event->position().x()));
}

} // namespace graft
