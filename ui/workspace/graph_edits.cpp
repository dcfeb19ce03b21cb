#include "ui/workspace/graph_edits.h"

#include "core/model/naming.h"
#include "core/model/topology.h"

namespace graft::edits {
namespace {

Words edgeOptions(const Model& model, const EdgeRef& edge) {
    if (edge.sink.node())
        return {"--before", nodeReference(model, edge.sink.node())};
    return edge.sink ? Words{"--before-output"} : Words();
}

/// An edge to a graph's only user is the whole value, which keeps the recorded command simple.
EdgeRef simplified(Workspace& workspace, const EdgeRef& edge) {
    const Wire* wire = workspace.scene()->wire(edge.value);
    return wire && wire->branches.size() == 1 && workspace.model().value(edge.value).graph == workspace.graph()
               ? EdgeRef{edge.value}
               : edge;
}

void cutEdge(Workspace& workspace, EdgeRef edge) {
    if (!edge.sink)
        Q_EMIT workspace.notice("This trunk feeds several nodes. Select the branch to one of them to cut it.", true);
    else if (!edge.sink.node())
        workspace.perform(workspace.graph(), "remove-output", {valueReference(workspace.model(), edge.value)});
    else if (edge.slot < 0)
        Q_EMIT workspace.notice("A body of the node reads this value. Open the body to disconnect it there.", true);
    else
        workspace.performOn(edge.sink.node(), "disconnect", {std::to_string(edge.slot)});
}

} // namespace

void addOp(Workspace& workspace, const std::string& op, QPointF centre, ValueId input) {
    workspace.perform(workspace.graph(), "add", {op},
                      input ? Words{"--input", valueReference(workspace.model(), input)} : Words(), centre);
}

void addOpOnEdge(Workspace& workspace, const std::string& op, const EdgeRef& edge) {
    Words options{"--after", valueReference(workspace.model(), edge.value)};
    options.append_range(edgeOptions(workspace.model(), simplified(workspace, edge)));
    workspace.perform(workspace.graph(), "add", {op}, options);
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
    return workspace.performOn(node, "insert", {valueReference(workspace.model(), edge.value)},
                               edgeOptions(workspace.model(), simplified(workspace, edge)));
}

void connectInput(Workspace& workspace, ValueId value, NodeId node, std::size_t slot) {
    const Model& model = workspace.model();
    workspace.perform(workspace.graph(), "connect",
                      {valueReference(model, value), nodeReference(model, node), std::to_string(slot)});
}

void connectValue(Workspace& workspace, ValueId value, BoxKey target) {
    const Model& model = workspace.model();
    workspace.perform(workspace.graph(), "reconnect",
                      {valueReference(model, target.value()), valueReference(model, value)},
                      target.kind == BoxKey::Kind::Sink ? Words{"--output-only"} : Words());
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
    for (const BoxKey key : workspace.selection().boxes) {
        if (key.node())
            nodes.push_back(nodeReference(workspace.model(), key.node()));
        else if (key.kind == BoxKey::Kind::Sink)
            outputs.push_back(valueReference(workspace.model(), key.value()));
    }
    if (!nodes.empty())
        workspace.perform(workspace.graph(), "remove", nodes, bypass ? Words{"--bypass"} : Words());
    else if (!outputs.empty())
        workspace.perform(workspace.graph(), "remove-output", outputs);
}

ValueId selectedValue(const Workspace& workspace) {
    const NodeId node = workspace.selection().node();
    if (!workspace.model().has(node))
        return workspace.selection().value();
    const std::vector<ValueId>& outputs = workspace.model().node(node).outputs;
    const auto first = std::ranges::find_if(outputs, [](ValueId id) { return static_cast<bool>(id); });
    return first == outputs.end() ? ValueId{} : *first;
}

void addSelectionAsOutput(Workspace& workspace) {
    if (const ValueId value = selectedValue(workspace))
        workspace.perform(workspace.graph(), "add-output", {valueReference(workspace.model(), value)});
}

GraphId innerGraph(const Model& model, NodeId node) {
    if (!model.has(node))
        return {};
    return model.node(node).bodies.empty() ? calledFunction(model, model.node(node)) : model.node(node).bodies.front();
}

} // namespace graft::edits
