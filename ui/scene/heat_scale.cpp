#include "ui/scene/heat_scale.h"

#include "ui/look/colour_scales.h"
#include "ui/look/theme.h"
#include "ui/scene/box.h"
#include "ui/scene/surface.h"

#include <QFontMetricsF>

namespace graft {
namespace {

constexpr double legendGap = 7;
constexpr int heatSteps = 16;
constexpr double heatStepWidth = 4;

} // namespace

QSizeF HeatScale::size() const {
    const double textWidth = QFontMetricsF(CanvasFonts::make().text).horizontalAdvance(coldest + hottest);
    return {std::ceil(textWidth) + heatSteps * heatStepWidth + 4 * legendGap, 24};
}

void HeatScale::paintLegend(Surface& surface, QPointF corner, const Theme& theme) const {
    const QRectF rect(corner, size());
    const QRectF inside = rect.adjusted(legendGap, 0, -legendGap, 0);
    const QFont font = CanvasFonts::make().text;
    surface.rectangle(rect.adjusted(0.5, 0.5, -0.5, -0.5), 6, theme.panel, {theme.outline});
    surface.text(inside, hottest, font, theme.dim, Qt::AlignRight);
    const double left = std::round(inside.left() + surface.text(inside, coldest, font, theme.dim) + legendGap);
    for (int step = 0; step < heatSteps; ++step)
        surface.rectangle({left + step * heatStepWidth, rect.center().y() - 4, heatStepWidth, 8}, 0,
                          heatColour(step / (heatSteps - 1.0)), {});
}

} // namespace graft
