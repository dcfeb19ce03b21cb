#include "ui/report/report_plots.h"

#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/scene/box.h"
#include "ui/scene/svg_surface.h"

#include <set>

namespace graft {
namespace {

constexpr double plotWidth = 680;
constexpr double plotLine = 22;

std::string plotOf(const std::string& name, double height, const std::function<void(Surface&)>& draw) {
    std::string svg;
    TextCache texts(TextCache::Purpose::Measuring);
    SvgSurface surface({{0, 0, plotWidth, height}, name}, [&svg](std::string_view piece) { svg += piece; }, texts);
    draw(surface);
    surface.finish();
    return svg;
}

/// The part of a plot in which the dots lie, and the values at its bottom and its top.
struct DotArea {
    QRectF rect;
    double lowest = 0;
    double highest = 0;

    double yOf(double value) const { return rect.bottom() - (value - lowest) / (highest - lowest) * rect.height(); }
};

/// The least of 1, 2 or 5 times a power of ten that is no smaller.
double roundStep(double step) {
    const double decade = std::pow(10, std::floor(std::log10(step)));
    for (const double factor : {1, 2, 5})
        if (factor * decade >= step)
            return factor * decade;
    return 10 * decade;
}

void drawDots(Surface& surface, const DotArea& area, const ReportSeries& series) {
    constexpr double radius = 2.5;
    // Of the dots that fall on one pixel, one is enough.
    std::set<std::pair<int, int>> pixels;
    for (const auto& [place, value] : std::views::enumerate(series.values)) {
        const double share = (static_cast<double>(place) + 0.5) / static_cast<double>(series.values.size());
        if (std::isfinite(value))
            pixels.emplace(qRound(area.rect.left() + share * area.rect.width()), qRound(area.yOf(value)));
    }
    for (const auto& [x, y] : pixels)
        surface.circle(QPointF(x, y), radius, series.colour, {});
}

} // namespace

std::string barPlot(const std::string& name, std::span<const ReportBar> bars) {
    constexpr double labelWidth = 190;
    constexpr double figureWidth = 140;
    constexpr double gap = 8;
    double longest = std::numeric_limits<double>::min();
    for (const ReportBar& bar : bars)
        longest = std::max(longest, bar.value);
    return plotOf(name, static_cast<double>(bars.size()) * plotLine, [&](Surface& surface) {
        const Theme& theme = Theme::light();
        const QFont font = CanvasFonts::make().text;
        double top = 0;
        for (const ReportBar& bar : bars) {
            const double length = std::max(1.0, bar.value / longest * (plotWidth - labelWidth - figureWidth));
            surface.text({0, top, labelWidth - gap, plotLine}, toDisplayText(bar.label), font, theme.text,
                         Qt::AlignRight);
            surface.rectangle({labelWidth, top + 4, length, plotLine - 8}, 2, bar.colour, {});
            surface.text({labelWidth + length + gap, top, figureWidth - gap, plotLine}, toDisplayText(bar.figure), font,
                         theme.dim);
            top += plotLine;
        }
    });
}

std::string plotAlongGraph(const std::string& name, std::span<const ReportSeries> series,
                           const std::function<std::string(double)>& textOf) {
    constexpr double height = 240;
    constexpr double scaleWidth = 76;
    constexpr int wantedSteps = 5;
    DotArea area{{scaleWidth, plotLine / 2, plotWidth - scaleWidth - 4, height - 2 * plotLine}, 0, -INFINITY};
    for (const double value : series | std::views::transform(&ReportSeries::values) | std::views::join) {
        if (!std::isfinite(value))
            continue;
        area.lowest = std::min(area.lowest, value);
        area.highest = std::max(area.highest, value);
    }
    if (std::isinf(area.highest))
        return {};
    if (area.highest == area.lowest)
        area.highest += 1;
    const double step = roundStep((area.highest - area.lowest) / wantedSteps);
    area.lowest = std::floor(area.lowest / step) * step;
    const int steps = qCeil((area.highest - area.lowest) / step);
    area.highest = area.lowest + steps * step;

    return plotOf(name, height, [&](Surface& surface) {
        const Theme& theme = Theme::light();
        const QFont font = CanvasFonts::make().text;
        for (int mark = 0; mark <= steps; ++mark) {
            const double value = area.lowest + mark * step;
            const double y = area.yOf(value);
            surface.wire({{area.rect.left(), y}, {area.rect.right(), y}}, {theme.border});
            surface.text({0, y - plotLine / 2, scaleWidth - 8, plotLine}, toDisplayText(textOf(value)), font, theme.dim,
                         Qt::AlignRight);
        }
        QRectF under(area.rect.left(), height - plotLine, area.rect.width(), plotLine);
        surface.text(under, "last node", font, theme.dim, Qt::AlignRight);
        under.setLeft(under.left() + surface.text(under, "first node", font, theme.dim) + 60);
        for (const ReportSeries& each : series) {
            drawDots(surface, area, each);
            under.setLeft(under.left() + surface.text(under, toDisplayText("● " + each.label), font, each.colour) + 20);
        }
    });
}

} // namespace graft
