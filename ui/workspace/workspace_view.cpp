// The part of Workspace that arranges the graph in view: folding, groups, focus and positions.

#include "core/base/text.h"
#include "core/model/topology.h"
#include "ui/workspace/workspace.h"

namespace graft {

void Workspace::layOut(GraphId graph, BoxKey kept) {
    m_layout.start(
        [work = m_document.editor().shapeWork(), graph, choices = m_view[graph]](const Progress& progress) {
            return std::make_shared<Scene>(work.model, work.run(progress), graph, choices, progress);
        },
        [this, graph, kept](std::shared_ptr<Scene> fresh) {
            const bool wasShown = scene() != nullptr;
            if (wasShown)
                Q_EMIT rearranging(kept);
            fresh.swap(m_scenes[graph]);
            // Freeing a large scene takes several frames.
            m_layout.post([old = std::move(fresh)] {});
            m_marks.hoveredEdge = {};
            Selection shown;
            for (const BoxKey key : selection().boxes)
                if (const BoxKey standIn = scene()->standInFor(key))
                    shown.boxes.insert(standIn);
            m_marks.selection = std::move(shown);
            updateMarks();
            if (wasShown)
                Q_EMIT rearranged();
            else
                Q_EMIT graphChanged();
            Q_EMIT selectionChanged();
            if (const std::function<void()> waiting = std::exchange(m_afterLayout, {}))
                waiting();
        },
        [this](const std::exception& error) {
            m_afterLayout = {};
            // What was cancelled must not come back at the next opening.
            ViewChoices& choices = m_view[this->graph()];
            ViewChoices shown = scene() ? scene()->choices() : choices;
            shown.offsets = std::move(choices.offsets);
            shown.groupKeys = std::move(choices.groupKeys);
            choices = std::move(shown);
            if (!scene())
                leave();
            Q_EMIT notice(error.what(), true);
        });
}

void Workspace::rearrange(const std::function<void(ViewChoices&)>& change, BoxKey kept) {
    change(m_view[graph()]);
    m_afterLayout = {};
    layOut(graph(), kept);
    m_viewSaver.start();
}

/// Each undo and redo swaps the groups and positions with those kept here.
void Workspace::rearrangeAsStep(std::string label, const std::function<void(ViewChoices&)>& change) {
    ViewChoices other = choices();
    rearrange(change);
    m_document.addViewStep(std::move(label), [this, graph = graph(), other](bool) mutable {
        std::swap(m_view[graph].userGroups, other.userGroups);
        std::swap(m_view[graph].offsets, other.offsets);
        if (graph == this->graph())
            layOut(graph);
        else
            m_scenes.erase(graph);
        m_viewSaver.start();
    });
}

void Workspace::tidy() {
    rearrangeAsStep("Lay out afresh", [](ViewChoices& choices) { choices.offsets.clear(); });
}

void Workspace::setFolded(GroupId id, bool folded) {
    if (scene() && id && scene()->lens().grouping().has(id))
        rearrange([&](ViewChoices& choices) { choices.folded[scene()->lens().grouping().group(id).key] = folded; },
                  BoxKey::of(id));
}

void Workspace::setAllFolded(bool folded) {
    rearrange([folded](ViewChoices& choices) {
        choices.allFolded = folded;
        choices.folded.clear();
    });
}

void Workspace::setHidesShapeArithmetic(bool hides) {
    rearrange([hides](ViewChoices& choices) { choices.hidesShapeArithmetic = hides; });
}

std::vector<NodeId> Workspace::selectedNodes() {
    std::set<NodeId> nodes;
    for (const BoxKey key : scene() ? selection().boxes : std::set<BoxKey>())
        key.group() ? nodes.insert_range(scene()->lens().grouping().nodesIn(key.group()))
                    : void(nodes.insert(key.node()));
    std::vector sorted(std::from_range, nodes | std::views::filter([this](NodeId id) { return model().has(id); }));
    std::ranges::sort(sorted, {}, [this](NodeId id) { return model().node(id).order; });
    return sorted;
}

void Workspace::groupSelection(const std::string& name) {
    std::vector<NodeId> nodes = selectedNodes();
    if (nodes.empty())
        return;
    rearrangeAsStep("Group " + counted(nodes.size(), "node"),
                    [&](ViewChoices& choices) { choices.userGroups.push_back({name, nodes}); });
    m_afterLayout = [this, name, index = choices().userGroups.size() - 1] {
        Selection parts;
        for (const auto& [id, group] : scene()->lens().grouping().groups())
            if (group.userGroup == index && scene()->box(BoxKey::of(id)))
                parts.boxes.insert(BoxKey::of(id));
        if (parts.boxes.size() > 1)
            Q_EMIT notice(
                QString("A path leaves the group and comes back, so it is shown in %1 parts.").arg(parts.boxes.size()),
                false);
        select(std::move(parts));
    };
}

std::optional<std::size_t> Workspace::selectedUserGroup() {
    const GroupId id = selection().single().group();
    return scene() && id && !m_layout.busy() ? scene()->lens().grouping().group(id).userGroup : std::nullopt;
}

void Workspace::renameGroup(const std::string& name) {
    if (const std::optional<std::size_t> index = selectedUserGroup())
        rearrangeAsStep("Rename a group",
                        [&name, index = *index](ViewChoices& choices) { choices.userGroups.at(index).name = name; });
}

void Workspace::ungroup() {
    if (const std::optional<std::size_t> index = selectedUserGroup())
        rearrangeAsStep("Ungroup", [index = *index](ViewChoices& choices) {
            choices.userGroups.erase(choices.userGroups.begin() + static_cast<std::ptrdiff_t>(index));
        });
}

/// The selected nodes, or those at the ends of the selected value.
std::vector<NodeId> Workspace::nodesAtSelection(bool withProducer, bool withUsers) {
    std::vector<NodeId> nodes = selectedNodes();
    const ValueId value = selection().value();
    if (!model().has(value))
        return nodes;
    if (withProducer)
        nodes.push_back(model().producer(value));
    for (const Use& use : withUsers ? model().uses(value) : std::span<const Use>())
        nodes.push_back(ancestorIn(model(), use.node, graph()));
    std::erase_if(nodes, [this](NodeId id) { return !model().has(id) || model().node(id).graph != graph(); });
    return nodes;
}

void Workspace::showNeighbourhood() {
    constexpr int radius = 2;
    // A mask would bring in a node of every layer.
    constexpr std::size_t maxUsers = 8;
    std::set<NodeId> near = nodesAtSelection(true, true) | std::ranges::to<std::set>();
    for (int step = 0; step < radius; ++step) {
        for (const NodeId id : std::set(near)) {
            for (const ValueId value : dependencies(model(), id))
                if (const NodeId feeder = model().producer(value); feeder && model().node(feeder).graph == graph())
                    near.insert(feeder);
            for (const ValueId output : model().node(id).outputs)
                if (output)
                    near.insert_range(usersInGraph(model(), output) | std::views::take(maxUsers));
        }
    }
    if (!near.empty())
        rearrange([&near](ViewChoices& choices) { choices.focus.insert_range(near); }, selection().single());
}

void Workspace::showWholeGraph() {
    rearrange([](ViewChoices& choices) { choices.focus.clear(); }, selection().single());
}

void Workspace::trace(Trace direction) {
    m_trace = direction;
    m_traceValue = selection().value();
    m_traceStart = direction == Trace::None
                       ? std::vector<NodeId>()
                       : nodesAtSelection(direction == Trace::Upstream, direction == Trace::Downstream);
    updateMarks();
}

void Workspace::updateMarks() {
    m_marks.badges = scene() ? Marks::ofProblems(model(), m_document.problems(), scene()->lens()).badges
                             : decltype(m_marks.badges)();
    m_marks.traced =
        m_trace == Trace::None || !scene()
            ? nullptr
            : share(tracedBoxes(model(), scene()->lens(), m_traceStart, m_traceValue, m_trace == Trace::Upstream));
    updateRunMarks();
    updateTints();
}

void Workspace::recordMove(const Scene::Places& before) {
    std::set<BoxKey> carried;
    for (const auto& [key, centre] : before) {
        if (carried.contains(key) || !key.group())
            continue;
        std::set<BoxKey> contents = scene()->withContents({key});
        contents.erase(key);
        carried.merge(contents);
    }
    // What lies in a frame goes with it, also after it is folded or unfolded.
    Scene::Places shifts;
    for (const auto& [key, centre] : before)
        if (const Box* box = scene()->box(key); box && box->rect.center() != centre && !carried.contains(key))
            shifts.emplace_back(key, box->rect.center() - centre);
    Q_EMIT sceneChanged();
    // A neighbourhood has a layout of its own, which ends with it.
    if (shifts.empty() || scene()->lens().isFocused())
        return;
    const auto note = [this, graph = graph(), shifts](double sign) {
        for (const auto& [key, shift] : shifts)
            m_view[graph].offsets[key] += shift * sign;
        m_viewSaver.start();
    };
    note(1);
    for (const auto& [key, shift] : shifts)
        keepKeyOf(key);
    m_document.addViewStep("Move " + counted(before.size(), "node"),
                           [this, graph = graph(), shifts, note](bool undoing) {
                               note(undoing ? -1 : 1);
                               if (graph == this->graph() && m_layout.busy())
                                   layOut(graph);
                               else if (m_scenes.contains(graph) && !m_scenes.at(graph)->lens().isFocused())
                                   m_scenes.at(graph)->shift(shifts, undoing ? -1 : 1);
                               Q_EMIT sceneChanged();
                           });
}

void Workspace::keepKeyOf(BoxKey key) {
    if (key.group() && scene() && scene()->lens().grouping().has(key.group()))
        m_view[graph()].groupKeys[key.group()] = scene()->lens().grouping().group(key.group()).key;
}

void Workspace::setViewpoint(const Viewpoint& viewpoint) {
    m_view[graph()].viewpoint = viewpoint;
    keepKeyOf(viewpoint.box);
    m_viewSaver.start();
}

void Workspace::saveView() {
    m_viewSaver.stop();
    try {
        writeViewState(m_document.path(), m_savedModel, m_view);
    } catch (const Error& error) {
        if (!std::exchange(m_toldOfUnsavedView, true))
            Q_EMIT notice(QString("Groups and positions are not being kept. ") + error.what(), true);
    }
}

} // namespace graft
