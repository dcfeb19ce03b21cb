#include "core/base/text.h"
#include "core/samples/generated_inputs.h"
#include "ui/inspector/page.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/panels/sizes_field.h"
#include "ui/workspace/revealing.h"

namespace graft {
namespace {

QLabel* richLabel(Page& page, const char* name) {
    QLabel* label = plainLabel({});
    label->setObjectName(name);
    label->setTextFormat(Qt::RichText);
    page.addWide(label);
    return label;
}

/// As numbers at the sizes, with the formulas in the tooltip.
void showCosts(QLabel& label, const Costs& costs, const DimValues& sizes, bool withWeights) {
    auto rows = costRows(costsAt(costs, sizes));
    if (withWeights && costs.parameters > 0)
        rows.insert(rows.begin(),
                    {"Parameters", formatted("{} ({})", roundedCount(costs.parameters), byteSize(costs.weightBytes))});
    const Theme& theme = Theme::current();
    QString html = "<table>";
    for (const auto& [name, text] : rows)
        html += QString("<tr><td style='white-space:nowrap; padding-right:10px'>%1</td><td "
                        "style='color:%2'>%3</td></tr>")
                    .arg(toDisplayText(name), theme.dim.name(),
                         toDisplayText(text).toHtmlEscaped().replace("*", "*&#8203;"));
    html += "</table>";
    if (!sizes.empty())
        html += QString("<div style='color:%1'>At %2 <a href='sizes' style='text-decoration:none'>change</a></div>")
                    .arg(theme.dim.name(), toDisplayText(sizesText(sizes)).toHtmlEscaped());
    label.setText(html);
    label.setProperty("sizes", typedSizes(sizes));
    const std::string formulas =
        joined(costRows(costs), "\n", [](const auto& row) { return printable(row.first + ": " + row.second); });
    label.setToolTip(asHtml(QString::fromStdString(formulas)));
}

} // namespace

void addRequirements(Page& page, const std::function<std::vector<Requirement>()>& requirements) {
    QLabel* heading = plainLabel("REQUIRES", "section");
    page.addWide(heading);
    QLabel* label = richLabel(page, "requirements");
    Workspace& workspace = page.workspace();
    label->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    label->setToolTip("Click one to see the node that asks for it. What is assumed, the graph only suggests.");
    QObject::connect(label, &QLabel::linkActivated, label,
                     [&workspace](const QString& node) { reveal(workspace, NodeId{node.toUInt()}); });
    page.keepUpdated([&workspace, requirements, heading, label] {
        constexpr int maxShown = 20;
        const Theme& theme = Theme::current();
        QStringList lines;
        for (const Requirement& one : requirements() | std::views::take(maxShown)) {
            const bool broken = one.isBrokenBy(workspace.document().triedSizes());
            lines.append(
                QString("<a href='%1' style='text-decoration:none; color:%2'>%3</a> <span style='color:%4'>%5</span>")
                    .arg(QString::number(one.node.index), (broken ? theme.error : theme.symbol).name(),
                         toDisplayText(one.text).toHtmlEscaped(), theme.dim.name(),
                         QString(one.assumed ? "assumed" : "") + (one.assumed && broken ? ", " : "") +
                             (broken ? "not met" : "")));
        }
        label->setText(lines.join("<br>"));
        heading->setVisible(!lines.isEmpty());
        label->setVisible(!lines.isEmpty());
    });
}

void addCosts(Page& page, const std::vector<NodeId>& nodes) {
    page.addSection("Cost");
    QLabel* label = richLabel(page, "costs");
    label->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::LinksAccessibleByMouse);
    Workspace& workspace = page.workspace();
    QObject::connect(label, &QLabel::linkActivated, label,
                     [&workspace, label] { Q_EMIT workspace.sizesRequested(label->property("sizes").toString()); });
    const Document& document = workspace.document();
    if (nodes.empty()) {
        page.keepUpdated([&document, label] {
            if (document.hasAnalysis())
                showCosts(*label, document.analysis().costs, document.typicalSizes(), false);
        });
        return;
    }
    auto* job = new JobThread(label);
    page.keepUpdated([&document, nodes, label, job] {
        if (!std::ranges::all_of(nodes, [&document](NodeId id) { return document.model().has(id); }))
            return;
        job->start(
            [model = document.model(), shapes = document.shapes(), nodes](const Progress& progress) {
                return costsOf(model, shapes, nodes, progress);
            },
            [label, sizes = document.typicalSizes()](const Costs& costs) { showCosts(*label, costs, sizes, true); },
            [label](const std::exception& error) { label->setText(asHtml(error.what())); });
    });
}

} // namespace graft
