#include "core/jobs/placement_job.h"

#include "core/model/naming.h"

namespace graft {
namespace {

QJsonObject placedNodeJson(const Model& model, NodeId id, const NodePlacement& place) {
    QJsonObject object{{"name", json(nodeReference(model, id))},
                       {"op_type", json(model.node(id).opType())},
                       {"provider", json(place.provider)},
                       {"partition", place.partition ? static_cast<qint64>(*place.partition) + 1 : QJsonValue()},
                       {"is_removed", place.isRemoved}};
    if (const GraphId graph = model.node(id).graph; graph != model.main())
        object["graph"] = json(graphPath(model, graph));
    if (!place.reason.empty())
        object["reason"] = json(place.reason);
    if (place.fix.command)
        object["fix"] = json(joinWords(place.fix.command(model)));
    return object;
}

} // namespace

QJsonObject PlacementResult::toJson() const {
    const Model& model = placement.model;
    QJsonArray nodes;
    QJsonArray innerNodes;
    for (const NodeId id : placement.placedNodes()) {
        QJsonArray& list = model.node(id).graph == model.main() ? nodes : innerNodes;
        list.append(placedNodeJson(model, id, placement.nodes[id]));
    }
    QJsonArray copies;
    for (const CopiedValue& copy : placement.copies)
        copies.append(QJsonObject{
            {"value", json(model.value(copy.value).name)}, {"from", json(copy.from)}, {"to", json(copy.to)}});
    return {{"provider", json(placement.provider)},
            {"nodes", nodes},
            {"inner_nodes", innerNodes},
            {"partitions", static_cast<qint64>(placement.partitions.size())},
            {"copies", copies}};
}

PlacementResult runJob(const PlacementRequest& request, const JobContext& context) {
    return {findPlacement(request.model, request.options, *context.runtimes(), context.startStage("Placing"))};
}

} // namespace graft
