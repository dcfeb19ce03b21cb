#include "core/base/text.h"
#include "ui/look/theme.h"
#include "ui/report/html_reports.h"
#include "ui/report/report_page.h"
#include "ui/report/report_plots.h"
#include "ui/workspace/precision_tints.h"

namespace graft {
namespace {

ReportTable versionTable(const QuantizeFindings& findings, std::size_t chosen) {
    const std::vector<QuantizeFindings::Column> figures = findings.columns();
    ReportTable table{.heading = "Versions", .columns = {{"Version"}}};
    for (const QuantizeFindings::Column& figure : figures)
        table.columns.push_back({figure.title, true});
    for (const DescribedVersion& each : findings.versions) {
        ReportTable::Row row{.cells = {each.version.title}, .isMarked = table.rows.size() == chosen};
        for (const QuantizeFindings::Column& figure : figures)
            row.cells.push_back(figure.textFor(each.version));
        table.rows.push_back(std::move(row));
    }
    return table;
}

std::string harmPlot(const QuantizeFindings& findings) {
    constexpr std::size_t maxBars = 12;
    constexpr std::size_t longestLabel = 26;
    std::vector<ReportBar> bars;
    for (const std::size_t place : findings.ranking() | std::views::take(maxBars)) {
        const RankedLayer& layer = findings.layers[place];
        // Exporters' names are paths that start alike.
        const QString name = QString::fromStdString(layer.name);
        const QString label = std::cmp_greater(name.size(), longestLabel) ? "…" + name.last(longestLabel) : name;
        bars.push_back({label.toStdString(), layer.harm, percentText(layer.harm), Theme::light().symbol});
    }
    return barPlot("harm", bars);
}

ReportTable layerTable(const QuantizeFindings& findings, const ModelVersion& version, const Model& shown) {
    ReportTable table{.heading = "Layers, the most harmful first",
                      .columns = {{"Layer"}, {"Share of the error", true}, {"Time saved", true}, {"Form"}, {"Kernel"}},
                      .fullCount = findings.layers.size()};
    for (const std::size_t place : findings.ranking() | std::views::take(ReportTable::maxRows)) {
        const RankedLayer& layer = findings.layers[place];
        const std::string form(version.forms.empty() ? "" : nameOf(version.forms[place]));
        const std::string kernel = version.speed && findings.isForCpu ? version.speed->kernels[place].op : "";
        table.rows.push_back({{layer.name, percentText(layer.harm), layer.savedText(), form, kernel},
                              shown.has(layer.node) ? layer.node : NodeId{}});
    }
    return table;
}

ReportTable changedTable(const Judgement& judgement) {
    ReportTable table{.heading = "Samples whose answer changed", .columns = {{"Sample"}, {"Before"}, {"After"}}};
    for (const ChangedSample& each : judgement.changed)
        table.rows.push_back({{each.content(), each.before, each.after}});
    return table;
}

} // namespace

void writeQuantizeReport(const ReportFile& file, const QuantizeFindings& findings, std::size_t chosen,
                         const Progress& progress) {
    const DescribedVersion& described = findings.versions[chosen];
    const ModelVersion& version = described.version;
    const Model& original = findings.versions.front().version.model;
    const Tints tints(tintsByPrecision(findings, version), precisionTintOfGroup);
    ReportPage page(formatted("{} as {}", file.subject, version.title), {original, share(Tints(tints))}, progress);
    page.addParagraph(described.sentences);
    page.addTable(versionTable(findings, chosen));
    page.addPlot("Where the error comes from", harmPlot(findings));
    page.addTable(layerTable(findings, version, original));
    if (version.judgement && !version.judgement->changed.empty())
        page.addTable(changedTable(*version.judgement));
    page.save(file.path);
}

} // namespace graft
