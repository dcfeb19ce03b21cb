#include "app/serve/structure_feed.h"

#include "app/serve/fields.h"
#include "core/jobs/sized_shapes.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"

namespace graft::serve {
namespace {

QJsonArray nodeRow(const Model& model, NodeId id) {
    const Node& node = model.node(id);
    return {idJson(id),          idJson(node.graph),   json(node.name()),     json(node.opType()),
            json(node.domain()), idsJson(node.inputs), idsJson(node.outputs), idsJson(node.bodies)};
}

QJsonArray valueRow(const Model& model, const Shapes& shapes, ValueId id) {
    const Value& value = model.value(id);
    const QJsonObject type = valueJson({}, shapes.type(id));
    return {idJson(id),
            idJson(value.graph),
            json(value.name),
            type["type"],
            type["shape"],
            idJson(model.producer(id)),
            idsJson(model.uses(id) | std::views::transform(&Use::node)),
            isConstant(model, id)};
}

} // namespace

QJsonObject StructureFeed::changesSince(std::uint64_t known, const Model& model, const Shapes& shapes) {
    if (known != m_version) {
        m_model = {};
        m_isEmpty = true;
    }
    QJsonObject changes{{"is_whole", m_isEmpty}, {"main", idJson(model.main())}, {"graphs", graphRows(model)}};
    addNodes(model, changes);
    addValues(model, shapes, changes);
    changes["version"] = static_cast<qint64>(++m_version);
    m_model = model;
    m_shapes = shapes;
    m_isEmpty = false;
    return changes;
}

void StructureFeed::addNodes(const Model& model, QJsonObject& changes) const {
    QJsonArray rows;
    for (const GraphId graph : model.graphs())
        for (const NodeId id : model.nodes(graph))
            if (!m_model.has(id) || &m_model.node(id) != &model.node(id))
                rows.append(nodeRow(model, id));
    changes["nodes"] = rows;
    if (m_isEmpty)
        return;
    QJsonArray removed;
    for (const GraphId graph : m_model.graphs())
        for (const NodeId id : m_model.nodes(graph))
            if (!model.has(id))
                removed.append(idJson(id));
    changes["removed_nodes"] = removed;
}

void StructureFeed::addValues(const Model& model, const Shapes& shapes, QJsonObject& changes) const {
    QJsonArray rows;
    for (const ValueId id : model.values())
        if (hasChanged(id, model, shapes))
            rows.append(valueRow(model, shapes, id));
    changes["values"] = rows;
    if (m_isEmpty)
        return;
    QJsonArray removed;
    for (const ValueId id : m_model.values())
        if (!model.has(id))
            removed.append(idJson(id));
    changes["removed_values"] = removed;
}

bool StructureFeed::hasChanged(ValueId id, const Model& model, const Shapes& shapes) const {
    if (!m_model.has(id) || &m_model.value(id) != &model.value(id) || m_shapes.type(id) != shapes.type(id))
        return true;
    if (m_model.producer(id) != model.producer(id) || isConstant(m_model, id) != isConstant(model, id))
        return true;
    return !std::ranges::equal(m_model.uses(id), model.uses(id));
}

/// A graph's list of nodes is null if the client has it.
QJsonArray StructureFeed::graphRows(const Model& model) const {
    QJsonArray rows;
    for (const GraphId id : model.graphs()) {
        const Graph& graph = model.graph(id);
        QJsonArray inputs;
        for (const Port& port : graph.inputs)
            if (port.value && !model.value(port.value).isWeight())
                inputs.append(idJson(port.value));
        QJsonArray outputs;
        for (const Port& port : graph.outputs)
            if (port.value)
                outputs.append(idJson(port.value));
        const bool hasSameNodes = m_model.has(id) && std::ranges::equal(m_model.nodes(id), model.nodes(id));
        const QJsonValue nodes = hasSameNodes ? QJsonValue() : QJsonValue(idsJson(model.nodes(id)));
        rows.append(QJsonArray{idJson(id), json(graphPath(model, id)), json(graph.attribute), nodes, inputs, outputs});
    }
    return rows;
}

} // namespace graft::serve
