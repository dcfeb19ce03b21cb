#include "ui/canvas/tooltips.h"

#include "core/model/naming.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/gesture.h"
#include "ui/canvas/node_field.h"
#include "ui/look/display_text.h"

namespace graft {
namespace {

QStringList aboutValue(Workspace& workspace, ValueId id) {
    if (!id)
        return {"Not connected. Drag from here to an output."};
    QStringList lines{toDisplayText(workspace.model().value(id).name),
                      toDisplayText(typeText(workspace.shapes().type(id)))};
    const SeenValue& seen = workspace.run().seen()[id];
    if (!seen.summary)
        return lines;
    QString state = "In this run: ";
    if (seen.isStale)
        state = "Stale: ";
    else if (seen.isOverwritten)
        state = "Overwritten: ";
    lines.append(state + toDisplayText(seen.summary->type + "  " + seen.summary->text()));
    return lines;
}

QStringList aboutBox(Workspace& workspace, const Box& box, QPointF point) {
    const NodeId node = box.key.node();
    const BoxRow* row = box.rowAt(point);
    if (row && row->value)
        return aboutValue(workspace, row->value)
               << (row->kind == BoxRow::Kind::Sizes ? sizesRowText(workspace.shapes(), row->value)
                                                    : "Its other end is far away, so it goes by name.")
               << "Double-click to go to where it comes from.";
    if (row && canTypeInto(workspace.model(), box, *row))
        return {row->label + " " + row->detail, "Double-click to change it."};
    if (row && row->slot >= 0)
        return aboutValue(workspace, workspace.model().node(node).input(static_cast<std::size_t>(row->slot)))
               << "Double-click to see its data.";
    QStringList lines;
    if (node) {
        lines.append(toDisplayText(describe(workspace.model(), node)));
    } else if (box.key.group()) {
        lines.append(toDisplayText(workspace.scene()->lens().grouping().group(box.key.group()).key));
        lines.append(box.role == Box::Role::Frame ? "Double-click to fold it." : "Double-click to unfold it.");
    } else {
        lines = aboutValue(workspace, box.key.value());
    }
    if (const auto badge = workspace.highlights().marks().badges.find(box.key);
        badge != workspace.highlights().marks().badges.end())
        lines += badge->second.messages;
    if (std::ranges::any_of(box.rows, [](const BoxRow& other) { return static_cast<bool>(other.opens); }))
        lines.append("Double-click to go inside.");
    if (box.role == Box::Role::Captured)
        lines.append("Double-click to see where it comes from.");
    return lines;
}

} // namespace

QString tooltipAt(const Canvas& canvas, QPointF pixel, const EdgeRef& edge) {
    Workspace& workspace = canvas.workspace();
    const QPointF point = canvas.camera().toScene(pixel);
    QStringList lines;
    if (const std::optional<PortHit> hit = portAt(canvas, pixel))
        lines = (hit->port.label.isEmpty() ? QStringList() : QStringList{"Input " + hit->port.label}) +
                aboutValue(workspace, hit->port.value);
    else if (const Box* box = workspace.scene()->boxAt(point))
        lines = aboutBox(workspace, *box, point);
    else if (edge)
        lines = aboutValue(workspace, edge.value);
    return lines.isEmpty() ? QString() : asHtml(lines.join('\n'));
}

} // namespace graft
