#include "ui/profile/timeline.h"

#include "ui/look/colour_scales.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace graft {

Timeline::Timeline() : KernelChart("Timeline") {
    setAccessibleDescription("The kernels of one run along its time. The table holds the same figures.");
}

void Timeline::arrange() {
    m_rows = 1;
    for (const KernelCall& call : profile()->timeline.calls)
        m_rows = std::max(m_rows, call.depth + 1);
    look(0, profile()->timeline.duration);
}

void Timeline::look(double start, double length) {
    constexpr double shortest = 0.01;
    const double whole = std::max(profile()->timeline.duration, shortest);
    m_length = std::clamp(length, shortest, whole);
    m_start = std::clamp(start, 0.0, whole - m_length);
    update();
}

QRectF Timeline::area() const {
    return QRectF(rect()).adjusted(10, fontMetrics().height() + 8, -10, -fontMetrics().height() - 6);
}

double Timeline::xOf(double milliseconds) const {
    return area().left() + (milliseconds - m_start) / m_length * area().width();
}

double Timeline::timeAt(double x) const {
    return m_start + (x - area().left()) / area().width() * m_length;
}

QRectF Timeline::barOf(const KernelCall& call) const {
    const QRectF frame = area();
    const double row = std::min(frame.height() / m_rows, 3.0 * fontMetrics().height());
    const double left = std::max(xOf(call.start), frame.left());
    const double right = std::min(std::max(xOf(call.start + call.duration), xOf(call.start) + 1), frame.right());
    return {left, frame.top() + call.depth * row, right - left, row - 1};
}

std::optional<std::size_t> Timeline::kernelAt(QPointF position) const {
    for (const KernelCall& call : profile()->timeline.calls)
        if (const QRectF bar = barOf(call); bar.width() > 0 && bar.contains(position))
            return call.kernel;
    return std::nullopt;
}

void Timeline::paintScale(QPainter& painter) const {
    const double rough = m_length * 90 / area().width();
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    double step = 10 * decade;
    if (rough <= 2 * decade)
        step = 2 * decade;
    else if (rough <= 5 * decade)
        step = 5 * decade;
    painter.setPen(Theme::current().dim);
    for (auto tick = static_cast<qint64>(std::ceil(m_start / step));
         static_cast<double>(tick) * step <= m_start + m_length; ++tick) {
        const double time = static_cast<double>(tick) * step;
        const QString text =
            step < 0.1 ? QString("%L1 µs").arg(qRound64(time * 1000)) : QString("%L1 ms").arg(time, 0, 'g', 9);
        painter.fillRect(QRectF(xOf(time), 4, 1, area().bottom() - 4), Theme::current().outline);
        if (xOf(time) + 4 + fontMetrics().horizontalAdvance(text) < width())
            painter.drawText(QPointF(xOf(time) + 4, 3 + fontMetrics().ascent()), text);
    }
    painter.drawText(rect().adjusted(10, 0, -10, -2), Qt::AlignBottom,
                     fontMetrics().elidedText("Wheel to zoom · drag to pan", Qt::ElideRight, width() - 20));
}

void Timeline::paintEvent(QPaintEvent*) {
    if (!profile())
        return;
    const Theme& theme = Theme::current();
    QPainter painter(this);
    paintScale(painter);
    // Of the many calls that may fall on one pixel, the first is drawn, and any that is selected.
    std::vector<double> paintedUntil(m_rows, -1);
    std::vector<double> markedUntil(m_rows, -1);
    for (const KernelCall& call : profile()->timeline.calls) {
        if (call.start > m_start + m_length || call.start + call.duration < m_start)
            continue;
        const bool isMarked = isSelected(call.kernel);
        double& until = (isMarked ? markedUntil : paintedUntil)[call.depth];
        if (xOf(call.start + call.duration) < until)
            continue;
        const QRectF bar = barOf(call).adjusted(0, 0, barOf(call).width() > 4 ? -1 : 0, 0);
        until = bar.right();
        const bool hasText = bar.width() > 36 && bar.height() >= fontMetrics().height();
        const QColor fill = mixed(theme.box, colourOf(call.kernel), hasText ? 0.45 : 0.8);
        painter.fillRect(bar, isMarked && !hasText ? theme.text : fill);
        if (!hasText)
            continue;
        painter.setPen(QPen(theme.text, 2));
        if (isMarked)
            painter.drawRect(bar.adjusted(1, 1, -1, -1));
        const ProfiledKernel& kernel = profile()->kernels[call.kernel];
        const auto fitted = [&](const std::string& text, Qt::TextElideMode mode) {
            return fontMetrics().elidedText(toDisplayText(text), mode, static_cast<int>(bar.width()) - 8);
        };
        const QString name = bar.height() >= 2 * fontMetrics().height()
                                 ? '\n' + fitted(profile()->label(kernel), Qt::ElideMiddle)
                                 : QString();
        painter.drawText(bar.adjusted(4, 0, -4, 0), Qt::AlignVCenter, fitted(kernel.opType, Qt::ElideRight) + name);
    }
}

void Timeline::wheelEvent(QWheelEvent* event) {
    if (!profile())
        return;
    const double held = timeAt(event->position().x());
    const double share = (held - m_start) / m_length;
    look(m_start, m_length * std::pow(2, -event->angleDelta().y() / 240.0));
    look(held - (share + event->angleDelta().x() / 1200.0) * m_length, m_length);
}

void Timeline::mousePressEvent(QMouseEvent* event) {
    m_heldTime = timeAt(event->position().x());
    KernelChart::mousePressEvent(event);
}

void Timeline::mouseMoveEvent(QMouseEvent* event) {
    if (profile())
        look(m_start + m_heldTime - timeAt(event->position().x()), m_length);
}

void Timeline::mouseDoubleClickEvent(QMouseEvent*) {
    if (profile())
        arrange();
}

} // namespace graft
