#include "ui/canvas/breadcrumb.h"

#include "core/model/naming.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"
#include "ui/workspace/arranging.h"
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
                m_workspace.view().enter(id);
                parentWidget()->setFocus();
            });
        crumb->setToolTip(asHtml(toDisplayText(graphPath(m_workspace.model(), id))));
        crumb->setFocusPolicy(Qt::TabFocus);
        crumb->setEnabled(depth + 1 < trail.size());
        layout()->addWidget(crumb);
    }
    if (!m_workspace.view().choices().focus.empty())
        layout()->addWidget(linkButton("› a neighbourhood  ✕", [this] { arranging::showWholeGraph(m_workspace); }));
}

} // namespace graft
