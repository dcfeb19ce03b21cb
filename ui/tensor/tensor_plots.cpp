#include "ui/tensor/tensor_plots.h"

#include "core/base/text.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <numeric>
#include <set>

namespace graft {
namespace {

/// Ticks at 0, at `top`, and at the whole number half way if there is room for one.
std::vector<Plot::Tick> wholeTicks(std::uint64_t top, const std::function<std::string(std::uint64_t)>& textAt) {
    std::vector<Plot::Tick> ticks;
    for (const std::uint64_t value : std::set<std::uint64_t>{0, top / 2, top})
        ticks.push_back({static_cast<double>(value), toDisplayText(textAt(value))});
    return ticks;
}

} // namespace

Plot::Content histogramPlot(const Shared<Depiction>& depiction) {
    const std::vector<double>& counts = depiction->histogram.counts;
    const auto maxInABin = static_cast<std::uint64_t>(counts.empty() ? 0 : std::ranges::max(counts));
    return {.series = {{.colour = Theme::current().accent, .values = counts}},
            .isBars = true,
            .first = toDisplayText(depiction->statistics.min),
            .last = toDisplayText(depiction->statistics.max),
            .ticks = wholeTicks(maxInABin, [](std::uint64_t count) { return std::to_string(count); }),
            .textAt = [depiction](std::size_t bin) {
                const Histogram& histogram = depiction->histogram;
                const auto count = static_cast<std::uint64_t>(histogram.counts[bin]);
                return toDisplayText(formatted("{}: {}", histogram.binText(bin), counted(count, "element")));
            }};
}

Plot::Content linePlot(const Shared<Depiction>& depiction, const std::function<void(std::size_t)>& onClick) {
    Plot::Series line{.colour = Theme::current().accent};
    for (const Reduced::Cell& cell : depiction->cells.cells) {
        line.values.push_back(cell.highest);
        line.lows.push_back(cell.lowest);
    }
    const std::size_t block = depiction->cells.blockColumns;
    Plot::Content content{.series = {std::move(line)},
                          .first = toDisplayText(indexText(depiction->slice.indexOf(0))),
                          .last = toDisplayText(indexText(depiction->slice.indexOf(depiction->part.count() - 1))),
                          .textAt = [=](std::size_t point) { return depiction->textOf(point * block); },
                          .onClick = [=](std::size_t point) { onClick(point * block); }};
    const Statistics& statistics = depiction->statistics;
    if (const std::optional<IntegerRange>& range = statistics.integers) {
        content.ticks = wholeTicks(range->span(), [&range](std::uint64_t offset) { return range->textAt(offset); });
    } else if (statistics.hasRange()) {
        const double middle = std::midpoint(statistics.lowest, statistics.highest);
        for (const double value : std::set{statistics.lowest, middle, statistics.highest})
            content.ticks.push_back({value, toDisplayText(briefFloat(value, statistics.type))});
    }
    return content;
}

} // namespace graft
