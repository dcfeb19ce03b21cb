#include "ui/canvas/heat_legend.h"

#include "ui/look/colour_scales.h"
#include "ui/look/theme.h"
#include "ui/workspace/workspace.h"

#include <QPainter>

namespace graft {

namespace {

constexpr int gap = 7;
constexpr int barWidth = 64;

} // namespace

HeatLegend::HeatLegend(Workspace& workspace, QWidget* parent) : QWidget(parent) {
    setObjectName("heatLegend");
    setAttribute(Qt::WA_TransparentForMouseEvents);
    setFixedHeight(24);
    hide();
    connect(&workspace.highlights(), &Highlights::tintsChanged, this,
            [this, &workspace] { showScale(heatScaleOf(workspace.highlights().colouring(), workspace.comparer())); });
}

void HeatLegend::showScale(const std::optional<HeatScale>& scale) {
    m_scale = scale.value_or(HeatScale());
    setAccessibleName(QString("Colours from %1 to %2").arg(m_scale.coldest, m_scale.hottest));
    setFixedWidth(fontMetrics().horizontalAdvance(m_scale.coldest + m_scale.hottest) + barWidth + 4 * gap);
    setVisible(scale.has_value());
    update();
}

void HeatLegend::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.outline);
    painter.setBrush(theme.panel);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    painter.setPen(theme.dim);
    const QRect inside = rect().adjusted(gap, 0, -gap, 0);
    painter.drawText(inside, Qt::AlignLeft | Qt::AlignVCenter, m_scale.coldest);
    painter.drawText(inside, Qt::AlignRight | Qt::AlignVCenter, m_scale.hottest);
    const int left = fontMetrics().horizontalAdvance(m_scale.coldest) + 2 * gap;
    for (int x = 0; x < barWidth; ++x)
        painter.fillRect(left + x, height() / 2 - 4, 1, 8, heatColour(x / (barWidth - 1.0)));
}

} // namespace graft
