#include "core/base/text.h"
#include "core/tensor/number_text.h"
#include "ui/look/theme.h"
#include "ui/report/html_reports.h"
#include "ui/report/report_page.h"
#include "ui/report/report_plots.h"
#include "ui/workspace/colouring.h"

namespace graft {
namespace {

std::vector<std::string> discrepancyCells(const Discrepancy& found) {
    return {briefNumber(found.error, 3), formatted("{:.6f}", found.cosine), sqnrText(found.sqnr)};
}

std::string agreementText(const Agreement& agreement) {
    return agreement.rows == 0 ? "" : formatted("{} of {}", agreement.agreeing, agreement.rows);
}

std::string sqnrPlot(const Comparison& comparison) {
    std::array series{ReportSeries{"SQNR", Theme::light().accent},
                      ReportSeries{"Of the node's own error", Theme::light().symbol}};
    for (const ComparedValue& each : comparison.values) {
        series[0].values.push_back(each.worst.sqnr);
        series[1].values.push_back(each.own ? each.own->sqnr : NAN);
    }
    return plotAlongGraph("sqnr", series, sqnrText);
}

/// If there are too many values, it has the outputs, and those from a little before the first that differs.
ReportTable valueTable(const Model& model, const Comparison& comparison) {
    constexpr std::size_t rowsBeforeFirst = 100;
    const std::size_t count = comparison.values.size();
    const std::size_t first = comparison.firstDivergence.value_or(0);
    const std::size_t start = count <= ReportTable::maxRows ? 0 : first - std::min(first, rowsBeforeFirst);
    ReportTable table{.heading = "Values, in the order in which they are computed",
                      .columns = {{"Value"},
                                  {"Op"},
                                  {"Error", true},
                                  {"Cosine", true},
                                  {"SQNR", true},
                                  {"Own error", true},
                                  {"Top-1", true}},
                      .fullCount = count};
    for (std::size_t place = 0; place < count; ++place) {
        const ComparedValue& each = comparison.values[place];
        if (!each.isOutput && (place < start || place >= start + ReportTable::maxRows))
            continue;
        std::vector<std::string> cells{comparison.isAgainstModules ? each.counterpart : model.value(each.value).name,
                                       model.node(each.node).opType()};
        cells.append_range(discrepancyCells(each.worst));
        cells.push_back(each.own ? briefNumber(each.own->error, 3) : "");
        cells.push_back(agreementText(each.topOne));
        table.rows.push_back({std::move(cells), each.node, place == comparison.firstDivergence});
    }
    return table;
}

ReportTable pairTable(const Model& model, const Comparison& comparison) {
    ReportTable table{.heading = "The outputs with one Q/DQ pair left, the worst first",
                      .columns = {{"Pair on"}, {"Error", true}, {"Cosine", true}, {"SQNR", true}, {"Top-1", true}},
                      .fullCount = comparison.pairs.size()};
    for (const PairEffect& effect : comparison.pairs | std::views::take(ReportTable::maxRows)) {
        std::vector<std::string> cells{model.value(model.node(effect.quantise).input(0)).name};
        cells.append_range(discrepancyCells(effect.onOutputs));
        cells.push_back(agreementText(effect.topOne));
        table.rows.push_back({std::move(cells), effect.quantise});
    }
    return table;
}

} // namespace

void writeComparisonReport(const ReportFile& file, const Model& model, const Comparison& comparison,
                           const Progress& progress) {
    const NodeId first = comparison.firstDivergence ? comparison.values[*comparison.firstDivergence].node : NodeId{};
    const ReportGraph graph{model, share(Tints(tintsByError(model, comparison, false))),
                            heatScaleOf(Colouring::Comparison, true), first};
    ReportPage page("Comparison of " + file.subject, graph, progress);
    if (!comparison.warnings.empty())
        page.addParagraph(comparison.warnings);
    page.addParagraph(comparison.findings(model));
    if (const std::string plot = sqnrPlot(comparison); !plot.empty())
        page.addPlot("Signal to noise along the graph: the higher, the more alike", plot);
    if (!comparison.pairs.empty())
        page.addTable(pairTable(model, comparison));
    page.addTable(valueTable(model, comparison));
    page.save(file.path);
}

void writeDiffReport(const ReportFile& file, const Model& model, const ModelDiff& diff, const Progress& progress) {
    NodeId first;
    ReportTable table{.heading = "Changes", .columns = {{"Of"}, {"Change"}, {"How"}}, .fullCount = diff.changes.size()};
    for (const Change& change : diff.changes | std::views::take(ReportTable::maxRows)) {
        const std::string kind(Change::kindNames.at(std::to_underlying(change.kind)));
        table.rows.push_back({{change.title(), kind, joined(change.details, "; ")}, change.node});
        if (!first)
            first = change.node;
    }
    ReportPage page("Diff of " + file.subject, {model, share(Tints(tintsByChange(model, diff))), {}, first}, progress);
    page.addParagraph({diff.summary()});
    if (!table.rows.empty())
        page.addTable(table);
    page.save(file.path);
}

} // namespace graft
