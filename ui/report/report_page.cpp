#include "ui/report/report_page.h"

#include "core/base/text.h"
#include "core/io/pending_file.h"
#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/scene/picture_export.h"
#include "ui/scene/svg_surface.h"

#include <QResource>

namespace graft {
namespace {

/// Starts the id of each box of the graph.
constexpr std::string_view boxPrefix = "box";

std::string escaped(std::string_view text) {
    return toDisplayText(text).toHtmlEscaped().toStdString();
}

Scene sceneShowing(const Model& model, const Shapes& shapes, NodeId highlight, const Progress& progress) {
    const Lens lens(model, shapes, model.main(), {}, progress);
    const Grouping& grouping = lens.grouping();
    ViewChoices choices;
    const NodeId outermost = model.has(highlight) ? ancestorIn(model, highlight, model.main()) : NodeId{};
    for (GroupId id = grouping.groupOf(outermost); id; id = grouping.group(id).parent)
        choices.folded[grouping.group(id).key] = false;
    return {model, shapes, model.main(), choices, progress};
}

} // namespace

ReportPage::ReportPage(std::string title, const ReportGraph& graph, const Progress& progress)
    : m_title(std::move(title)),
      m_model(graph.model),
      m_shapes(graph.model, {}, progress),
      m_scene(sceneShowing(graph.model, m_shapes, graph.highlight, progress)),
      m_marks{.tints = graph.tints, .heatScale = graph.heatScale} {}

void ReportPage::addParagraph(const std::vector<std::string>& sentences) {
    m_body += formatted("<p>{}</p>\n", joined(sentences, " ", escaped));
}

void ReportPage::addPlot(const std::string& heading, const std::string& svg) {
    m_body += formatted("<h2>{}</h2>\n<figure>{}</figure>\n", escaped(heading), svg);
}

/// The text alone if no box stands for the node.
std::string ReportPage::linkTo(NodeId id, const std::string& html) const {
    const NodeId outermost = m_model.has(id) ? ancestorIn(m_model, id, m_model.main()) : NodeId{};
    const Box* box = outermost ? m_scene.box(m_scene.standInFor(BoxKey::of(outermost))) : nullptr;
    if (!box || box->role == Box::Role::Frame)
        return html;
    return formatted(R"(<a href="#{}{}">{}</a>)", boxPrefix, std::hash<BoxKey>()(box->key), html);
}

void ReportPage::addTable(const ReportTable& table) {
    const auto classOf = [](const ReportTable::Column& column) { return column.isNumber ? R"( class="number")" : ""; };
    m_body += formatted("<h2>{}</h2>\n", escaped(table.heading));
    if (table.fullCount > table.rows.size())
        addParagraph({formatted("The table has {} out of {}.", counted(table.rows.size(), "row"),
                                counted(table.fullCount, "row"))});
    m_body += "<div class=\"rows\"><table>\n<thead><tr>";
    for (const ReportTable::Column& column : table.columns)
        m_body += formatted("<th{}>{}</th>", classOf(column), escaped(column.title));
    m_body += "</tr></thead>\n<tbody>\n";
    for (const ReportTable::Row& row : table.rows) {
        m_body += row.isMarked ? R"(<tr class="marked">)" : "<tr>";
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            const std::string html = escaped(row.cells[column]);
            m_body += formatted("<td{}>{}</td>", classOf(table.columns.at(column)),
                                column == 0 ? linkTo(row.node, html) : html);
        }
        m_body += "</tr>\n";
    }
    m_body += "</tbody></table></div>\n";
}

void ReportPage::save(const std::filesystem::path& path) const {
    // The graph shrinks to fit its column, as long as it can be read.
    constexpr double smallestZoom = 0.6;
    const SceneLook look{m_scene, m_shapes, m_marks, Theme::light()};
    const QRectF area = pictureArea(look);
    PendingFile file(path);
    file.write(formatted(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>
{1}aside svg {{ min-width: {2:.0f}px; }}
</style>
</head>
<body>
<main>
<h1>{0}</h1>
{3}<footer>Made by Graft</footer>
</main>
<aside aria-label="The graph">
)",
                         escaped(m_title), QResource(":/report.css").uncompressedData().toStdString(),
                         area.width() * smallestZoom, m_body));
    TextCache texts(TextCache::Purpose::Measuring);
    SvgSurface surface(
        {area, std::string(boxPrefix), true}, [&file](std::string_view piece) { file.write(piece); }, texts);
    drawPicture(surface, look, area);
    surface.finish();
    file.write("</aside>\n</body>\n</html>\n");
    file.commit();
}

} // namespace graft
