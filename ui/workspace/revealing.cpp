#include "ui/workspace/revealing.h"

#include "core/infer/origins.h"
#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/scene/box_maker.h"

namespace graft {
namespace {

/// Goes to the graph, and returns whether its scene is ready. If it is not, `retry` is called when it is.
bool arriveAt(GraphView& view, GraphId graph, std::function<void()> retry) {
    view.enter(graph);
    if (view.scene() && !view.layoutJob().busy())
        return true;
    view.whenLaidOut(std::move(retry));
    return false;
}

/// Changes `choices` so that a node or a group has a box. Returns whether anything hid it.
bool chooseToShow(const Lens& lens, BoxKey key, ViewChoices& choices) {
    // What else hides it is found once the whole graph is shown again.
    const bool isInBlock = key.group() ? lens.isInBlock(key.group()) : lens.isInFocus(key.node());
    if (lens.block() && !isInBlock) {
        choices.block = {};
        return true;
    }
    bool wasHidden = !choices.focus.empty();
    choices.focus.clear();
    if (lens.isShapeArithmetic(key.node())) {
        (lens.block() ? choices.block.hidesShapeArithmetic : choices.hidesShapeArithmetic) = false;
        wasHidden = true;
    }
    const Grouping& grouping = lens.grouping();
    const GroupId around = key.group() ? grouping.group(key.group()).parent : grouping.groupOf(key.node());
    for (GroupId id = around; id; id = grouping.group(id).parent) {
        if (lens.isFolded(id)) {
            choices.folded[grouping.group(id).key] = false;
            wasHidden = true;
        }
    }
    return wasHidden;
}

/// Returns whether nothing hides any of these. Else it starts a layout that shows them, and `retry` is called after.
bool uncover(GraphView& view, std::span<const BoxKey> keys, std::function<void()> retry) {
    const Scene& scene = *view.scene();
    ViewChoices wanted = view.choices();
    bool needsLayout = false;
    for (const BoxKey key : keys)
        if (!key.value() && !scene.box(key) && chooseToShow(scene.lens(), key, wanted))
            needsLayout = true;
    if (!needsLayout)
        return true;
    view.rearrange([&wanted](ViewChoices& choices) { choices = std::move(wanted); });
    view.whenLaidOut(std::move(retry));
    return false;
}

NodeId firstUserOf(const Model& model, ValueId id) {
    return model.uses(id).empty() ? NodeId{} : model.uses(id).front().node;
}

} // namespace

void revealBox(Workspace& workspace, BoxKey key) {
    if (!workspace.scene()->box(key))
        return;
    workspace.highlights().select({.boxes = {key}});
    Q_EMIT workspace.view().revealed(key);
}

void reveal(Workspace& workspace, NodeId id) {
    const Model& model = workspace.model();
    const auto retry = [&workspace, id] { reveal(workspace, id); };
    if (!model.has(id) || !arriveAt(workspace.view(), model.node(id).graph, retry))
        return;
    // A Constant that is in use has no box, and is shown in its user.
    const Node& node = model.node(id);
    const bool isInUser = node.is("Constant") && !workspace.scene()->box(BoxKey::of(id));
    if (const NodeId user = isInUser ? firstUserOf(model, node.output(0)) : NodeId{})
        reveal(workspace, user);
    else if (uncover(workspace.view(), std::array{BoxKey::of(id)}, retry))
        revealBox(workspace, BoxKey::of(id));
}

void reveal(Workspace& workspace, ValueId id) {
    const Model& model = workspace.model();
    const auto retry = [&workspace, id] { reveal(workspace, id); };
    if (!model.has(id) || !arriveAt(workspace.view(), model.value(id).graph, retry))
        return;
    const Scene& scene = *workspace.scene();
    if (scene.box(BoxKey::sink(id)) && !model.returnedBy(id).empty()) {
        revealBox(workspace, BoxKey::sink(id));
    } else if (model.producer(id)) {
        reveal(workspace, model.producer(id));
    } else if (scene.box(BoxKey::source(id))) {
        revealBox(workspace, BoxKey::source(id));
    } else if (const NodeId user = firstUserOf(model, id)) {
        // An input that is bundled into a folded group gets its own box when that unfolds.
        if (!scene.lens().isBundled(id) || uncover(workspace.view(), std::array{BoxKey::of(user)}, retry))
            reveal(workspace, user);
    }
}

void reveal(Workspace& workspace, GroupId id) {
    GraphView& view = workspace.view();
    const auto retry = [&workspace, id] { reveal(workspace, id); };
    if (!arriveAt(view, view.graph(), retry) || !view.scene()->lens().grouping().has(id))
        return;
    if (uncover(view, std::array{BoxKey::of(id)}, retry))
        revealBox(workspace, BoxKey::of(id));
}

void revealNodes(Workspace& workspace, const std::vector<NodeId>& nodes) {
    const Model& model = workspace.model();
    if (nodes.empty() || !model.has(nodes.front()))
        return;
    GraphView& view = workspace.view();
    const auto isInView = [&](NodeId id) { return model.has(id) && model.node(id).graph == view.graph(); };
    const auto retry = [&workspace, nodes] { revealNodes(workspace, nodes); };
    const GraphId graph = std::ranges::any_of(nodes, isInView) ? view.graph() : model.node(nodes.front()).graph;
    if (!arriveAt(view, graph, retry))
        return;

    std::vector<BoxKey> keys;
    for (const NodeId id : nodes)
        if (isInView(id))
            keys.push_back(BoxKey::of(id));
    if (!uncover(view, keys, retry))
        return;
    if (keys.size() < nodes.size())
        Q_EMIT workspace.notice(QString("%1 more lie in other graphs.").arg(nodes.size() - keys.size()), false);
    std::erase_if(keys, [&view](BoxKey key) { return !view.scene()->box(key); });
    workspace.highlights().select({.boxes = {keys.begin(), keys.end()}});
    if (!keys.empty())
        Q_EMIT view.revealed(keys.front());
}

void revealOrigin(Workspace& workspace, ValueId id, std::size_t axis) {
    const Model& model = workspace.model();
    if (!model.has(id))
        return;
    const Place place{id, Side::Part::Dimension, axis};
    const Origin origin = findOrigin(model, workspace.shapes(), place);
    if (origin.node)
        reveal(workspace, origin.node);
    else
        reveal(workspace, origin.place.value);
    const std::string sentence =
        formatted("{} comes from {}.", textAt(workspace.shapes(), place), describe(model, origin));
    Q_EMIT workspace.notice(toDisplayText(sentence), false);
}

void leaveGraph(Workspace& workspace) {
    const NodeId owner = workspace.model().graph(workspace.graph()).owner;
    workspace.view().leave();
    if (owner)
        reveal(workspace, owner);
}

} // namespace graft
