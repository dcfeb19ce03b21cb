#include "ui/canvas/heat_legend.h"

#include "ui/look/theme.h"
#include "ui/scene/painter_surface.h"
#include "ui/workspace/workspace.h"

#include <QPainter>

namespace graft {

HeatLegend::HeatLegend(Workspace& workspace, QWidget* parent) : QWidget(parent) {
    setObjectName("heatLegend");
    setAttribute(Qt::WA_TransparentForMouseEvents);
    setFixedSize(m_scale.size().toSize());
    hide();
    connect(&workspace.highlights(), &Highlights::tintsChanged, this,
            [this, &workspace] { showScale(workspace.highlights().marks().heatScale); });
}

void HeatLegend::showScale(const std::optional<HeatScale>& scale) {
    m_scale = scale.value_or(HeatScale());
    setAccessibleName(QString("Colors from %1 to %2").arg(m_scale.coldest, m_scale.hottest));
    setFixedSize(m_scale.size().toSize());
    setVisible(scale.has_value());
    update();
}

void HeatLegend::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    TextCache texts;
    PainterSurface surface(painter, texts);
    m_scale.paintLegend(surface, {}, Theme::current());
}

} // namespace graft
