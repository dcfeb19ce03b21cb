// The part of Workspace that goes to a node, a value or a group, wherever it is folded away.

#include "core/infer/origins.h"
#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/scene/box_maker.h"
#include "ui/workspace/workspace.h"

namespace graft {

/// Goes to the graph. If its scene is not ready, `again` is called when it is.
bool Workspace::arriveAt(GraphId graph, std::function<void()> again) {
    enter(graph);
    if (scene() && !m_layout.busy())
        return true;
    m_afterLayout = std::move(again);
    return false;
}

/// Returns whether all are in the picture already.
bool Workspace::uncover(std::span<const BoxKey> keys, std::function<void()> again) {
    const Lens& lens = scene()->lens();
    ViewChoices wanted = choices();
    bool changed = false;
    for (const BoxKey key : keys) {
        if (key.value() || scene()->box(key))
            continue;
        changed = changed || lens.isShapeArithmetic(key.node()) || lens.isFocused();
        wanted.hidesShapeArithmetic = wanted.hidesShapeArithmetic && !lens.isShapeArithmetic(key.node());
        wanted.focus.clear();
        const Grouping& grouping = lens.grouping();
        for (GroupId id = key.group() ? grouping.group(key.group()).parent : grouping.groupOf(key.node()); id;
             id = grouping.group(id).parent) {
            if (lens.isFolded(id)) {
                wanted.folded[grouping.group(id).key] = false;
                changed = true;
            }
        }
    }
    if (!changed)
        return true;
    rearrange([&wanted](ViewChoices& choices) { choices = std::move(wanted); });
    m_afterLayout = std::move(again);
    return false;
}

void Workspace::revealBox(BoxKey key) {
    if (!scene()->box(key))
        return;
    select({.boxes = {key}});
    Q_EMIT revealed(key);
}

void Workspace::reveal(NodeId id) {
    const auto again = [this, id] { reveal(id); };
    if (!model().has(id) || !arriveAt(model().node(id).graph, again))
        return;
    const Node& node = model().node(id);
    if (node.is("Constant") && !scene()->box(BoxKey::of(id)) && !node.outputs.empty() &&
        !model().uses(node.outputs.front()).empty())
        reveal(model().uses(node.outputs.front()).front().node);
    else if (uncover(std::array{BoxKey::of(id)}, again))
        revealBox(BoxKey::of(id));
}

void Workspace::reveal(ValueId id) {
    if (!model().has(id) || !arriveAt(model().value(id).graph, [this, id] { reveal(id); }))
        return;
    const bool isEnd = scene()->box(BoxKey::sink(id)) != nullptr;
    if (isEnd || (!model().producer(id) && scene()->box(BoxKey::source(id))))
        revealBox(isEnd ? BoxKey::sink(id) : BoxKey::source(id));
    else if (model().producer(id))
        reveal(model().producer(id));
    else if (const NodeId user = model().uses(id).empty() ? NodeId{} : model().uses(id).front().node;
             user &&
             (!scene()->lens().isBundled(id) || uncover(std::array{BoxKey::of(user)}, [this, id] { reveal(id); })))
        reveal(user);
}

void Workspace::reveal(GroupId id) {
    const auto again = [this, id] { reveal(id); };
    if (arriveAt(graph(), again) && scene()->lens().grouping().has(id) && uncover(std::array{BoxKey::of(id)}, again))
        revealBox(BoxKey::of(id));
}

void Workspace::selectNodes(const std::vector<NodeId>& nodes) {
    const auto isHere = [this](NodeId id) { return model().has(id) && model().node(id).graph == graph(); };
    const auto again = [this, nodes] { selectNodes(nodes); };
    if (nodes.empty() || !model().has(nodes.front()) ||
        !arriveAt(std::ranges::any_of(nodes, isHere) ? graph() : model().node(nodes.front()).graph, again))
        return;
    auto keys = nodes | std::views::filter(isHere) | std::views::transform([](NodeId id) { return BoxKey::of(id); }) |
                std::ranges::to<std::vector>();
    if (!uncover(keys, again))
        return;
    if (keys.size() < nodes.size())
        Q_EMIT notice(QString("%1 more lie in other graphs.").arg(nodes.size() - keys.size()), false);
    std::erase_if(keys, [this](BoxKey key) { return !scene()->box(key); });
    select({.boxes = keys | std::ranges::to<std::set>()});
    if (!keys.empty())
        Q_EMIT revealed(keys.front());
}

void Workspace::revealOrigin(ValueId id, std::size_t axis) {
    if (!model().has(id))
        return;
    const Place place{id, Side::Part::Dimension, axis};
    const Origin origin = findOrigin(model(), shapes(), place);
    if (origin.node)
        reveal(origin.node);
    else
        reveal(origin.place.value);
    Q_EMIT notice(toDisplayText(formatted("{} comes from {}.", textAt(shapes(), place), describe(model(), origin))),
                  false);
}

} // namespace graft
