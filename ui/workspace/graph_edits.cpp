#include "ui/workspace/graph_edits.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/ops/literals.h"

#include <onnx/onnx_pb.h>

namespace graft::edits {
namespace {

Words edgeOptions(const Model& model, const EdgeRef& edge) {
    if (edge.sink.node())
        return {"--before", nodeReference(model, edge.sink.node())};
    return edge.sink ? Words{"--before-output"} : Words();
}

/// An edge into a folded group, as that to the one node there which it feeds. None if it feeds several.
EdgeRef intoGroup(Workspace& workspace, const EdgeRef& edge) {
    if (!edge.sink.group())
        return edge;
    std::vector<EdgeRef> edges;
    for (const Use& use : workspace.model().uses(edge.value))
        if (const NodeId user = ancestorIn(workspace.model(), use.node, workspace.graph());
            workspace.scene()->lens().boxOf(user) == edge.sink)
            edges.push_back({edge.value, BoxKey::of(user), user == use.node ? static_cast<int>(use.slot) : -1});
    if (edges.size() != 1)
        Q_EMIT workspace.notice("This edge feeds several nodes of the group. Unfold it to choose one.", true);
    return edges.size() == 1 ? edges.front() : EdgeRef();
}

/// An edge to a graph's only user is the whole value, which keeps the recorded command simple.
EdgeRef simplified(Workspace& workspace, const EdgeRef& edge) {
    const Wire* wire = workspace.scene()->wire(edge.value);
    // Some users may be folded away, hidden or out of focus.
    const auto isSink = [&](const Use& use) {
        return workspace.scene()->lens().boxOf(ancestorIn(workspace.model(), use.node, workspace.graph())) == edge.sink;
    };
    const bool isWhole = wire && wire->branches.size() == 1 &&
                         workspace.model().value(edge.value).graph == workspace.graph() &&
                         std::ranges::all_of(workspace.model().uses(edge.value), isSink);
    return isWhole ? EdgeRef{edge.value} : intoGroup(workspace, edge);
}

void cutEdge(Workspace& workspace, EdgeRef edge) {
    if (edge = intoGroup(workspace, edge); !edge)
        return;
    if (!edge.sink)
        Q_EMIT workspace.notice("This trunk feeds several nodes. Select the branch to one of them to cut it.", true);
    else if (!edge.sink.node())
        workspace.commands().perform(workspace.graph(), "remove-output",
                                     {valueReference(workspace.model(), edge.value)});
    else if (edge.slot < 0)
        Q_EMIT workspace.notice("A body of the node reads this value. Open the body to disconnect it there.", true);
    else
        workspace.commands().performOn(edge.sink.node(), "disconnect", {std::to_string(edge.slot)});
}

} // namespace

NodeId addOp(Workspace& workspace, const std::string& op, QPointF centre, ValueId input, std::size_t slot) {
    Words options;
    for (std::size_t skipped = 0; skipped < slot; ++skipped)
        options.append_range(Words{"--input", ""});
    if (input)
        options.append_range(Words{"--input", valueReference(workspace.model(), input)});
    return workspace.commands()
        .perform(workspace.graph(), "add", {op}, options, centre)
        .value_or(CommandReport())
        .created;
}

NodeId addOpOnEdge(Workspace& workspace, const std::string& op, const EdgeRef& edge) {
    const EdgeRef chosen = simplified(workspace, edge);
    if (!chosen)
        return {};
    Words options{"--after", valueReference(workspace.model(), edge.value)};
    options.append_range(edgeOptions(workspace.model(), chosen));
    return workspace.commands().perform(workspace.graph(), "add", {op}, options).value_or(CommandReport()).created;
}

void addOpAtSelection(Workspace& workspace, const std::string& op, QPointF centre) {
    const Selection selection = workspace.selection();
    if (!workspace.scene())
        return;
    if (selection.edge)
        addOpOnEdge(workspace, op, selection.edge);
    else if (const ValueId value = selectedValue(workspace))
        addOpOnEdge(workspace, op,
                    {value, selection.single().kind == BoxKey::Kind::Sink ? selection.single() : BoxKey()});
    else
        addOp(workspace, op, centre);
}

bool canInsert(const Model& model, NodeId node) {
    if (!model.has(node))
        return false;
    const Node& record = model.node(node);
    return !record.input(0) && !record.is("Constant") && !record.outputs.empty() && record.outputs.front() &&
           !model.isUsed(record.outputs.front());
}

bool insertOnEdge(Workspace& workspace, NodeId node, const EdgeRef& edge) {
    const EdgeRef chosen = simplified(workspace, edge);
    return chosen && workspace.commands().performOn(node, "insert", {valueReference(workspace.model(), edge.value)},
                                                    edgeOptions(workspace.model(), chosen));
}

void connectInput(Workspace& workspace, ValueId value, NodeId node, std::size_t slot) {
    const Model& model = workspace.model();
    workspace.commands().perform(workspace.graph(), "connect",
                                 {valueReference(model, value), nodeReference(model, node), std::to_string(slot)});
}

bool setInput(Workspace& workspace, NodeId id, std::size_t slot, const std::string& text) {
    const Model& model = workspace.model();
    if (!model.has(id))
        return false;
    if (trimmed(text).empty())
        return !model.node(id).input(slot) || workspace.commands().performOn(id, "disconnect", {std::to_string(slot)});
    const bool isNumeric = guessAttributeType(text) != AttributeType::String;
    const bool isLiteral = isNumeric || text.contains('[') || text == "true" || text == "false";
    // Old exporters name values by numbers, so a number is a name only in a slot that a wire feeds.
    const bool namesValue =
        findVisible(model, model.node(id).graph, text) &&
        (!isNumeric || (model.node(id).input(slot) && !isConstant(model, model.node(id).input(slot))));
    if (isLiteral && !namesValue)
        return workspace.commands().performOn(id, "set-const", {std::to_string(slot), text});
    return workspace.commands()
        .perform(model.node(id).graph, "connect", {text, nodeReference(model, id), std::to_string(slot)})
        .has_value();
}

std::optional<QString> smallConstant(const Model& model, ValueId id) {
    const std::optional<onnx::TensorProto> proto = constantTensor(model, id);
    if (!proto || proto->dims_size() > 1 || elementCount(dimsOf(*proto)) > 8 || model.blobOf(*proto) ||
        !dataProblem(model, *proto).empty())
        return std::nullopt;
    const std::string text = elementsText(toTensor(*proto));
    return printable(text) == text ? std::optional(QString::fromStdString(text)) : std::nullopt;
}

void connectValue(Workspace& workspace, ValueId value, BoxKey target) {
    const Model& model = workspace.model();
    workspace.commands().perform(workspace.graph(), "reconnect",
                                 {valueReference(model, target.value()), valueReference(model, value)},
                                 target.kind == BoxKey::Kind::Sink ? Words{"--output-only"} : Words());
}

bool hasSelectedNodes(const Workspace& workspace) {
    return std::ranges::any_of(workspace.selection().boxes, [](BoxKey key) { return !key.value(); });
}

bool canRemove(const Workspace& workspace) {
    const Selection& selection = workspace.selection();
    return selection.edge ||
           std::ranges::any_of(selection.boxes, [](BoxKey key) { return key.kind != BoxKey::Kind::Source; });
}

void removeSelection(Workspace& workspace, bool bypass) {
    if (workspace.selection().edge) {
        cutEdge(workspace, workspace.selection().edge);
        return;
    }
    Words nodes;
    Words outputs;
    for (const NodeId id : workspace.selectedNodes())
        nodes.push_back(nodeReference(workspace.model(), id));
    for (const BoxKey key : workspace.selection().boxes)
        if (key.kind == BoxKey::Kind::Sink)
            outputs.push_back(valueReference(workspace.model(), key.value()));
    if (!nodes.empty())
        workspace.commands().perform(workspace.graph(), "remove", nodes, bypass ? Words{"--bypass"} : Words());
    else if (!outputs.empty())
        workspace.commands().perform(workspace.graph(), "remove-output", outputs);
}

ValueId selectedValue(Workspace& workspace) {
    const BoxKey key = workspace.selection().single();
    const Box* group = key.group() && workspace.scene() ? workspace.scene()->box(key) : nullptr;
    if (group)
        return group->outputs.size() == 1 ? group->outputs.front().value : ValueId{};
    const NodeId node = workspace.selection().node();
    if (!workspace.model().has(node))
        return workspace.selection().value();
    return firstPresent(workspace.model().node(node).outputs);
}

void addSelectionAsOutput(Workspace& workspace) {
    if (const ValueId value = selectedValue(workspace))
        workspace.commands().perform(workspace.graph(), "add-output", {valueReference(workspace.model(), value)});
}

GraphId innerGraph(const Model& model, NodeId node) {
    if (!model.has(node))
        return {};
    return model.node(node).bodies.empty() ? calledFunction(model, model.node(node)) : model.node(node).bodies.front();
}

} // namespace graft::edits
