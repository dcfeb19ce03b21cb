#include "ui/canvas/op_picking.h"

#include "ui/canvas/canvas.h"
#include "ui/canvas/node_field.h"
#include "ui/canvas/op_list.h"
#include "ui/workspace/graph_edits.h"

namespace graft {
namespace {

void popUpOps(Canvas& canvas, QPointF pixel, std::vector<OpOffer> offers,
              const std::function<void(const OpOffer&)>& add) {
    OpList::popUp(canvas, std::move(offers), canvas.mapToGlobal(pixel).toPoint(), [&canvas, add](const OpOffer& op) {
        canvas.setFocus();
        add(op);
    });
}

std::vector<OpOffer> opsFor(const Workspace& workspace, ValueId input) {
    return opsTaking(workspace.model(), workspace.graph(), input ? workspace.shapes().type(input) : nullptr);
}

/// A node that is put on an edge reads the edge's value at its first input.
std::vector<OpOffer> opsForEdge(const Workspace& workspace, ValueId value) {
    std::vector<OpOffer> offers = opsFor(workspace, value);
    std::erase_if(offers, [](const OpOffer& offer) { return offer.slot > 0; });
    return offers;
}

} // namespace

void pickOpForSelection(Canvas& canvas) {
    Workspace& workspace = canvas.workspace();
    const QPointF pixel(canvas.width() / 2.0 - 180, 60);
    popUpOps(canvas, pixel, opsForEdge(workspace, edits::selectedValue(workspace)), [&canvas](const OpOffer& op) {
        edits::addOpAtSelection(canvas.workspace(), op.argument, canvas.visibleArea().center());
    });
}

void pickLooseOp(Canvas& canvas, QPointF place) {
    Workspace& workspace = canvas.workspace();
    popUpOps(canvas, canvas.camera().toWidget(place), opsFor(workspace, {}),
             [&workspace, place](const OpOffer& op) { edits::addOp(workspace, op.argument, place); });
}

void pickOpForPort(Canvas& canvas, const PortHit& port, QPointF place) {
    Workspace& workspace = canvas.workspace();
    const QPointF pixel = canvas.camera().toWidget(place);
    const ValueId value = port.port.value;
    const NodeId user = port.box.node();
    if (port.isOutput) {
        popUpOps(canvas, pixel, opsFor(workspace, value), [&canvas, place, value](const OpOffer& op) {
            askForWhatIsMissing(canvas, edits::addOp(canvas.workspace(), op.argument, place, value, op.slot));
        });
    } else if (value) {
        const EdgeRef edge{value, port.box, port.port.slot};
        popUpOps(canvas, pixel, opsForEdge(workspace, value), [&canvas, edge](const OpOffer& op) {
            askForWhatIsMissing(canvas, edits::addOpOnEdge(canvas.workspace(), op.argument, edge));
        });
    } else if (user) {
        const auto slot = static_cast<std::size_t>(port.port.slot);
        const Model& model = workspace.model();
        popUpOps(canvas, pixel, opsFeeding(model, model.node(user), slot),
                 [&canvas, &workspace, place, user, slot](const OpOffer& op) {
                     const NodeId added = edits::addOp(workspace, op.argument, place);
                     if (added && workspace.model().has(user))
                         edits::connectInput(workspace, workspace.model().node(added).output(0), user, slot);
                     askForWhatIsMissing(canvas, added);
                 });
    }
}

} // namespace graft
