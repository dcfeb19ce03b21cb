#include "ui/canvas/breadcrumb.h"

#include "core/groups/counterparts_in_runs.h"
#include "core/model/naming.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"
#include "ui/workspace/arranging.h"
#include "ui/workspace/entering.h"
#include "ui/workspace/workspace.h"

#include <QHBoxLayout>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

QString crumbText(const Model& model, GraphId id) {
    const Graph& graph = model.graph(id);
    if (graph.function)
        return toDisplayText(graph.function->name());
    return graph.owner ? toDisplayText(model.node(graph.owner).opType() + " " + graph.attribute) : "main";
}

} // namespace

Breadcrumb::Breadcrumb(Workspace& workspace, QWidget* parent) : QWidget(parent), m_workspace(workspace) {
    setObjectName("breadcrumb");
    setAttribute(Qt::WA_StyledBackground);
    setAttribute(Qt::WA_NoMousePropagation);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(2, 0, 2, 0);
    row->setSpacing(2);
    row->setSizeConstraint(QLayout::SetFixedSize);
    connect(&workspace.view(), &GraphView::graphChanged, this, &Breadcrumb::rebuild);
    connect(&workspace.view(), &GraphView::rearranged, this, &Breadcrumb::rebuild);
    rebuild();
}

void Breadcrumb::addBlocks() {
    constexpr std::size_t maxShown = 4;
    constexpr int widestName = 140;
    const Grouping& grouping = m_workspace.scene()->lens().grouping();
    const GroupId current = entering::currentBlock(m_workspace);
    std::vector<GroupId> wayUp;
    for (GroupId id = current; id && wayUp.size() < maxShown; id = grouping.group(id).parent)
        if (grouping.group(id).repeats == 0)
            wayUp.push_back(id);

    const std::optional<PlaceInRun> place = placeInRun(grouping, current);
    for (const GroupId id : wayUp | std::views::reverse) {
        layout()->addWidget(new QLabel("›"));
        const QString name =
            fontMetrics().elidedText(toDisplayText(grouping.group(id).name), Qt::ElideMiddle, widestName);
        QPushButton* crumb = linkButton(name, [this, id] {
            entering::enterBlock(m_workspace, id);
            parentWidget()->setFocus();
        });
        crumb->setFocusPolicy(Qt::TabFocus);
        crumb->setEnabled(id != current);
        layout()->addWidget(crumb);
        if (place && id == place->blocks[place->index]) {
            addStepper("▲", "Previous layer (comma)", -1);
            layout()->addWidget(new QLabel(QString("%1 of %2").arg(place->index + 1).arg(place->blocks.size())));
            addStepper("▼", "Next layer (period)", 1);
        }
    }
}

void Breadcrumb::addStepper(const QString& sign, const QString& help, int steps) {
    QPushButton* button = linkButton(sign, [this, steps] {
        entering::stepThroughRun(m_workspace, steps);
        parentWidget()->setFocus();
    });
    button->setObjectName(steps < 0 ? "previousLayer" : "nextLayer");
    button->setAccessibleName(help);
    button->setToolTip(help);
    button->setFocusPolicy(Qt::TabFocus);
    button->setEnabled(entering::canStep(m_workspace, steps));
    layout()->addWidget(button);
}

void Breadcrumb::rebuild() {
    while (const std::unique_ptr<QLayoutItem> item{layout()->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    constexpr std::size_t maxShown = 4;
    const std::vector<GraphId>& trail = m_workspace.view().trail();
    for (std::size_t depth = 0; depth < trail.size(); ++depth) {
        const GraphId id = trail[depth];
        if (depth > 0 && depth + maxShown < trail.size())
            continue;
        if (depth > 0)
            layout()->addWidget(new QLabel(depth > 1 && depth + maxShown == trail.size() ? "› … ›" : "›"));
        QPushButton* crumb =
            linkButton(fontMetrics().elidedText(crumbText(m_workspace.model(), id), Qt::ElideMiddle, 180), [this, id] {
                if (id == m_workspace.graph())
                    entering::enterBlock(m_workspace, {});
                else
                    m_workspace.view().enter(id);
                parentWidget()->setFocus();
            });
        crumb->setToolTip(asHtml(toDisplayText(graphPath(m_workspace.model(), id))));
        crumb->setFocusPolicy(Qt::TabFocus);
        crumb->setEnabled(depth + 1 < trail.size() || entering::currentBlock(m_workspace));
        layout()->addWidget(crumb);
    }
    if (entering::currentBlock(m_workspace))
        addBlocks();
    if (!m_workspace.view().choices().focus.empty())
        layout()->addWidget(linkButton("› a neighborhood  ✕", [this] { arranging::showWholeGraph(m_workspace); }));
}

} // namespace graft
