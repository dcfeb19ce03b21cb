#include "ui/answers/score_bars.h"

#include "core/answers/answer.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace graft {

ScoreBars::ScoreBars() {
    setObjectName("scoreBars");
    setAccessibleName("The likeliest answers");
}

void ScoreBars::show(QList<Row> rows) {
    m_rows = std::move(rows);
    QStringList spoken;
    for (const Row& row : m_rows)
        spoken.append(row.name + " " + toDisplayText(percentText(row.probability)));
    setAccessibleDescription(spoken.join(", "));
    setFixedHeight(static_cast<int>(m_rows.size()) * rowHeight());
    setVisible(!m_rows.isEmpty());
    update();
}

bool ScoreBars::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), asHtml(m_rows.value(help->pos().y() / rowHeight()).name), this);
    return true;
}

void ScoreBars::paintEvent(QPaintEvent*) {
    constexpr int gap = 8;
    constexpr int barHeight = 8;
    constexpr int shortestBar = 36;
    const Theme& theme = Theme::current();
    const int numberWidth = fontMetrics().horizontalAdvance("100.0 %");
    int nameWidth = 0;
    for (const Row& row : m_rows)
        nameWidth = std::max(nameWidth, fontMetrics().horizontalAdvance(row.name) + 1);
    nameWidth = std::min(nameWidth, width() - numberWidth - shortestBar - 2 * gap);
    const int barRoom = width() - nameWidth - numberWidth - 2 * gap;

    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    for (const auto& [index, row] : std::views::enumerate(m_rows)) {
        const QRect line(0, static_cast<int>(index) * rowHeight(), width(), rowHeight());
        painter.setPen(theme.text);
        painter.drawText(line, Qt::AlignVCenter, fontMetrics().elidedText(row.name, Qt::ElideRight, nameWidth));
        painter.setPen(theme.dim);
        painter.drawText(line, Qt::AlignVCenter | Qt::AlignRight, toDisplayText(percentText(row.probability)));
        painter.setPen(Qt::NoPen);
        painter.setBrush(row.colour.isValid() ? row.colour : theme.accent);
        const double length = std::max(2.0, barRoom * std::clamp(row.probability, 0.0, 1.0));
        painter.drawRoundedRect(QRectF(nameWidth + gap, line.center().y() - barHeight / 2.0 + 1, length, barHeight), 2,
                                2);
    }
}

} // namespace graft
