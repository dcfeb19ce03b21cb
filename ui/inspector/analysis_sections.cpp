#include "core/base/text.h"
#include "ui/inspector/page.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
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

void showCosts(QLabel& label, const Costs& costs, bool withWeights) {
    auto rows = costRows(costs);
    if (withWeights && costs.parameters > 0)
        rows.insert(rows.begin(),
                    {"Parameters", formatted("{} ({})", roundedCount(costs.parameters), byteSize(costs.weightBytes))});
    QString html;
    for (const auto& [name, text] : rows) {
        constexpr qsizetype longest = 64;
        const QString cell =
            toDisplayText(text).size() > longest ? toDisplayText(text).left(longest - 14) + "…" : toDisplayText(text);
        html +=
            QString("<tr><td style='white-space:nowrap; padding-right:10px'>%1</td><td style='color:%2'>%3</td></tr>")
                .arg(toDisplayText(name), Theme::current().dim.name(), cell.toHtmlEscaped().replace("*", "*&#8203;"));
    }
    label.setText("<table>" + html + "</table>");
    label.setToolTip(asHtml(QString::fromStdString(joined(
                                rows, "\n", [](const auto& row) { return printable(row.first + ": " + row.second); })) +
                            (costs.flops.number() ? "" : "\nTry sizes (Ctrl+T) for numbers.")));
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
    Workspace& workspace = page.workspace();
    if (nodes.empty()) {
        page.keepUpdated([&workspace, label] {
            if (workspace.document().hasAnalysis())
                showCosts(*label, workspace.document().analysis().costs, false);
        });
        return;
    }
    auto* job = new JobThread(label);
    page.keepUpdated([&workspace, nodes, label, job] {
        if (!std::ranges::all_of(nodes, [&workspace](NodeId id) { return workspace.model().has(id); }))
            return;
        job->start([model = workspace.model(), shapes = workspace.shapes(),
                    nodes](const Progress& progress) { return costsOf(model, shapes, nodes, progress); },
                   [label](const Costs& costs) { showCosts(*label, costs, true); },
                   [label](const std::exception& error) { label->setText(asHtml(error.what())); });
    });
}

} // namespace graft
