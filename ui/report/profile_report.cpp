#include "core/base/text.h"
#include "core/profile/profile_rows.h"
#include "ui/look/theme.h"
#include "ui/report/html_reports.h"
#include "ui/report/report_page.h"
#include "ui/report/report_plots.h"
#include "ui/workspace/colouring.h"

namespace graft {
namespace {

std::string shareText(const Profile& profile, const ProfileRow& row) {
    return formatted("{:.1f} %", profile.kernelMs > 0 ? 100 * row.time.median / profile.kernelMs : 0);
}

std::string timeByOpPlot(const Profile& profile) {
    constexpr std::size_t maxBars = 12;
    std::vector<ReportBar> bars;
    for (const ProfileRow& row : rowsByOpType(profile, nullptr) | std::views::take(maxBars))
        if (row.time.median > 0)
            bars.push_back({row.name, row.time.median, durationText(row.time.median) + " · " + shareText(profile, row),
                            Theme::light().colourOf(opKind(row.name))});
    return barPlot("ops", bars);
}

std::string timeByNodePlot(const Profile& profile) {
    ReportSeries times{"The time up to each node", Theme::light().accent};
    double sum = 0;
    for (const NodeId id : profile.model.nodes(profile.model.main())) {
        sum += profile.nodes[id].time.median;
        times.values.push_back(sum);
    }
    return plotAlongGraph("times", {&times, 1}, durationText);
}

ReportTable timeTable(const Profile& profile, const std::vector<ProfileRow>& rows) {
    const bool hasBefore = std::ranges::any_of(rows, [](const ProfileRow& row) { return row.before.has_value(); });
    ReportTable table{.heading = "Nodes, the slowest first",
                      .columns = {{"Node"}, {"Op"}, {"Time", true}, {"Share", true}, {"GFLOP/s", true}, {"Kernel"}},
                      .fullCount = rows.size()};
    if (hasBefore)
        table.columns.append_range(std::array<ReportTable::Column, 2>{{{"Before", true}, {"Change", true}}});
    for (const ProfileRow& row : rows | std::views::take(ReportTable::maxRows)) {
        const double gigaflops = row.time.median > 0 ? row.effort.flops.value_or(0) / row.time.median / 1e6 : 0;
        const bool isElsewhere = !row.place.empty() && row.place != "CPU";
        std::vector<std::string> cells{row.name,
                                       row.opType,
                                       durationText(row.time.median),
                                       shareText(profile, row),
                                       gigaflops > 0 ? formatted("{:.1f}", gigaflops) : "",
                                       isElsewhere ? row.kernel + " on " + row.place : row.kernel};
        if (hasBefore) {
            cells.push_back(row.before ? durationText(row.before->median) : "");
            cells.push_back(row.before ? changeText(row.time, *row.before, row.drift) : "");
        }
        table.rows.push_back({std::move(cells), row.nodes.empty() ? NodeId{} : row.nodes.front()});
    }
    return table;
}

} // namespace

void writeProfileReport(const ReportFile& file, const Shared<Profile>& profile, const Baseline* baseline,
                        const Progress& progress) {
    std::vector<ProfileRow> rows = rowsByNode(*profile, profile->model.main(), baseline);
    const NodeId slowest = rows.empty() || rows.front().nodes.empty() ? NodeId{} : rows.front().nodes.front();
    rows.append_range(rowsOfRuntime(*profile));
    std::ranges::stable_sort(rows, std::greater(), [](const ProfileRow& row) { return row.time.median; });

    const Tints tints(tintsByTime(profile),
                      [profile](double milliseconds) { return timeTint(*profile, milliseconds); });
    ReportPage page("Profile of " + file.subject,
                    {profile->model, share(Tints(tints)), heatScaleOf(Colouring::Time, false), slowest}, progress);
    page.addParagraph(summaryOf(*profile, baseline));
    page.addParagraph({formatted("With the profiler on, the kernels take {}.", durationText(profile->kernelMs)),
                       "The times below are from those runs."});
    page.addPlot("Time by op type", timeByOpPlot(*profile));
    page.addPlot("Time along the graph", timeByNodePlot(*profile));
    page.addTable(timeTable(*profile, rows));
    page.save(file.path);
}

} // namespace graft
