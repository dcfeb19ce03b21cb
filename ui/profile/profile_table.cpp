#include "ui/profile/profile_table.h"

#include "core/base/text.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

namespace graft {

namespace {

using Cell = RowTable::Cell;

struct TableField {
    RowTable::Column column;
    std::function<Cell(const ProfileRow&)> cellOf;
};

Cell timeCell(const Timing& time) {
    return {time.median > 0 ? toDisplayText(durationText(time.median)) : QString(), time.median};
}

Cell changeCell(const ProfileRow& row) {
    if (!row.before)
        return {{}, 0};
    const double change = row.time.median - row.before->median * row.drift.likely;
    const Theme& theme = Theme::current();
    const TimeVerdict verdict = row.time.verdictAgainst(*row.before, row.drift);
    if (verdict == TimeVerdict::Unclear)
        return {"?", 0, theme.dim};
    if (verdict == TimeVerdict::Same)
        return {row.time.median > 0 ? "≈" : "", 0, theme.dim};
    return {toDisplayText(changeText(row.time, *row.before, row.drift)), change,
            change < 0 ? theme.accent : theme.symbol};
}

Cell rateCell(const ProfileRow& row) {
    const double rate = row.time.median > 0 ? row.effort.flops.value_or(0) / row.time.median / 1e6 : 0;
    const int decimals = rate < 10 ? 1 : 0;
    return {rate > 0 ? QString::number(rate, 'f', decimals) : QString(), rate};
}

} // namespace

void ProfileTable::list(const QString& heading, std::vector<ProfileRow> rows, double kernelMs) {
    m_rows = share(std::move(rows));
    std::vector<TableField> fields{
        {{heading},
         [](const ProfileRow& row) {
             return Cell{toDisplayText(row.name.contains(row.opType) ? row.name : row.opType + "  " + row.name)};
         }},
        {{"Time", 72, "The median in one run, with the runtime's profiler on"},
         [](const ProfileRow& row) { return timeCell(row.time); }}};
    if (std::ranges::any_of(*m_rows, [](const ProfileRow& row) { return row.before.has_value(); })) {
        fields.push_back({{"Before", 72, "In the profile that was kept"},
                          [](const ProfileRow& row) { return timeCell(row.before.value_or(Timing())); }});
        fields.push_back(
            {{"Change", 72, "≈ is within the noise. At ? the noise or the machine could hide a change."}, changeCell});
    } else {
        fields.push_back({{"Share", 60, "Of the time of all kernels"}, [kernelMs](const ProfileRow& row) {
                              const double share = row.time.median > 0 ? 100 * row.time.median / kernelMs : 0;
                              return Cell{share > 0 ? QString("%1 %").arg(share, 0, 'f', 1) : QString(), share};
                          }});
        fields.push_back({{"GFLOP/s", 72, "Its floating-point operations in a second"}, rateCell});
    }
    fields.push_back({{"Kernel", 128,
                       "What the runtime ran for it, and where if not on its own CPU kernels. A fused kernel's time is "
                       "split by FLOPs."},
                      [](const ProfileRow& row) {
                          const bool isElsewhere = !row.place.empty() && row.place != "CPU";
                          return Cell{toDisplayText(isElsewhere ? "on " + row.place : row.kernel),
                                      {},
                                      isElsewhere ? Theme::current().accent : Theme::current().dim};
                      }});
    RowTable::show(
        {std::from_range, fields | std::views::transform(&TableField::column)}, m_rows->size(),
        [fields, rows = m_rows](std::size_t row, int column) { return fields[column].cellOf((*rows)[row]); });
}

void ProfileTable::chooseRowOf(GroupId group, NodeId node) {
    const ProfileRow* best = nullptr;
    for (const ProfileRow& each : *m_rows)
        if (group ? each.group == group
                  : std::ranges::contains(each.nodes, node) && (!best || each.nodes.size() < best->nodes.size()))
            best = &each;
    if (best)
        choose(best - m_rows->data());
    else
        clearSelection();
}

} // namespace graft
