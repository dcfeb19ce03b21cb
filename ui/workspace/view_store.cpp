#include "ui/workspace/view_store.h"

#include "core/io/model_state.h"
#include "core/model/naming.h"
#include "core/model/topology.h"

#include <QJsonArray>

namespace graft {
namespace {

constexpr int format = 1;

/// A node goes by its first output, since many have no name. Empty for what is gone.
QString nameOf(const Model& model, const ViewChoices& choices, BoxKey key) {
    if (key.group())
        return choices.groupKeys.contains(key.group()) ? "group:" + toStoredText(choices.groupKeys.at(key.group()))
                                                       : QString();
    const ValueId value = model.has(key.node()) ? model.node(key.node()).output(0) : key.value();
    if (!model.has(value))
        return {};
    const QString name = toStoredText(model.value(value).name);
    if (key.node())
        return "node:" + name;
    return (key.kind == BoxKey::Kind::Sink ? "sink:" : "source:") + name;
}

BoxKey keyOf(const Model& model, GraphId graph, ViewChoices& choices, const QString& text) {
    const QString kind = text.section(':', 0, 0);
    const std::string name = fromStoredText(text.section(':', 1));
    if (kind == "group")
        return BoxKey::of(choices.groupKeys.emplace(groupIdOf(name), name).first->first);
    const ValueId value = findVisible(model, graph, name);
    if (kind == "node")
        return BoxKey::of(model.producer(value));
    return kind == "sink" ? BoxKey::sink(value) : BoxKey::source(value);
}

QPointF pointOf(const QJsonValue& pair) {
    constexpr double farthest = 1e9;
    return {std::clamp(pair[0].toDouble(), -farthest, farthest), std::clamp(pair[1].toDouble(), -farthest, farthest)};
}

ViewChoices readChoices(const Model& model, GraphId graph, const QJsonObject& json) {
    ViewChoices choices{.hidesShapeArithmetic = json["hide_shape_arithmetic"].toBool()};
    if (json["all_folded"].isBool())
        choices.allFolded = json["all_folded"].toBool();
    for (const auto& [key, isFolded] : json["folded"].toObject().asKeyValueRange())
        choices.folded[fromStoredText(key.toString())] = isFolded.toBool();
    for (const QJsonValue entry : json["groups"].toArray()) {
        UserGroup& group = choices.userGroups.emplace_back(fromStoredText(entry["name"].toString()));
        for (const QJsonValue name : entry["nodes"].toArray())
            group.nodes.push_back(keyOf(model, graph, choices, name.toString()).node());
    }
    for (const auto& [name, offset] : json["offsets"].toObject().asKeyValueRange())
        if (const BoxKey key = keyOf(model, graph, choices, name.toString()))
            choices.offsets[key] = pointOf(offset);
    const QJsonValue view = json["view"];
    choices.viewpoint = {keyOf(model, graph, choices, view["box"].toString()), pointOf(view["offset"]),
                         std::clamp(view["zoom"].toDouble(1), 1e-7, 4.0)};
    return choices;
}

QJsonObject toJson(const Model& model, const ViewChoices& choices) {
    QJsonObject folded;
    for (const auto& [key, isFolded] : choices.folded)
        folded[toStoredText(key)] = isFolded;
    QJsonArray groups;
    for (const UserGroup& group : choices.userGroups) {
        QJsonArray nodes;
        for (const NodeId id : group.nodes)
            if (const QString name = nameOf(model, choices, BoxKey::of(id)); !name.isEmpty())
                nodes.append(name);
        groups.append(QJsonObject{{"name", toStoredText(group.name)}, {"nodes", nodes}});
    }
    QVariantMap offsets;
    for (const auto& [key, offset] : choices.offsets)
        if (const QString name = nameOf(model, choices, key); !name.isEmpty() && !offset.isNull())
            offsets[name] = QVariantList{offset.x(), offset.y()};
    const Viewpoint& view = choices.viewpoint;
    return {{"all_folded", choices.allFolded ? QJsonValue(*choices.allFolded) : QJsonValue()},
            {"folded", folded},
            {"hide_shape_arithmetic", choices.hidesShapeArithmetic},
            {"groups", groups},
            {"offsets", QJsonObject::fromVariantMap(offsets)},
            {"view", QJsonObject{{"box", nameOf(model, choices, view.box)},
                                 {"offset", QJsonArray{view.offset.x(), view.offset.y()}},
                                 {"zoom", view.zoom}}}};
}

} // namespace

ViewState readViewState(const std::filesystem::path& path, const Model& model) {
    const QJsonObject graphs = readModelState("views", path, format)["graphs"].toObject();
    ViewState state;
    if (graphs.isEmpty())
        return state;
    for (const GraphId graph : model.graphs())
        if (const QJsonValue json = graphs.value(toStoredText(graphPath(model, graph))); json.isObject())
            state[graph] = readChoices(model, graph, json.toObject());
    return state;
}

void writeViewState(const std::filesystem::path& path, const Model& model, const ViewState& state) {
    QJsonObject graphs;
    for (const auto& [graph, choices] : state)
        if (model.has(graph))
            graphs[toStoredText(graphPath(model, graph))] = toJson(model, choices);
    writeModelState("views", path, format, {{"graphs", graphs}});
}

} // namespace graft
