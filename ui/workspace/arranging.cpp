#include "ui/workspace/arranging.h"

#include "core/base/text.h"
#include "core/model/topology.h"

namespace graft::arranging {
namespace {

/// Each undo and redo swaps the groups and positions with those that the step holds.
void rearrangeAsStep(Workspace& workspace, std::string label, const std::function<void(ViewChoices&)>& change) {
    GraphView& view = workspace.view();
    ViewChoices other = view.choices();
    view.rearrange(change);
    workspace.document().addViewStep(std::move(label), [&view, graph = view.graph(), other](bool) mutable {
        view.remember(graph, [&other](ViewChoices& choices) {
            std::swap(choices.userGroups, other.userGroups);
            std::swap(choices.offsets, other.offsets);
        });
        view.refresh(graph);
    });
}

/// A group is stored by its key, which only a scene that has the group can tell.
void rememberKeyOf(GraphView& view, BoxKey box) {
    const GroupId id = box.group();
    if (!id || !view.scene() || !view.scene()->lens().grouping().has(id))
        return;
    const std::string& key = view.scene()->lens().grouping().group(id).key;
    view.remember(view.graph(), [&](ViewChoices& choices) { choices.groupKeys[id] = key; });
}

/// The user's group may have been cut into several, which are then all selected.
void selectUserGroup(Workspace& workspace, std::size_t index) {
    const Scene& scene = *workspace.scene();
    Selection parts;
    for (const auto& [id, group] : scene.lens().grouping().groups())
        if (group.userGroup == index && scene.box(BoxKey::of(id)))
            parts.boxes.insert(BoxKey::of(id));
    if (parts.boxes.size() > 1)
        Q_EMIT workspace.notice(
            QString("A path leaves the group and comes back, so it is shown in %1 parts.").arg(parts.boxes.size()),
            false);
    workspace.highlights().select(std::move(parts));
}

/// How far each box has moved. What lies in a moved frame is left out, since it goes with the frame.
Scene::Places shiftsSince(const Scene& scene, const Scene::Places& before) {
    std::set<BoxKey> carried;
    for (const auto& [key, centre] : before) {
        if (carried.contains(key) || !key.group())
            continue;
        std::set<BoxKey> contents = scene.withContents({key});
        contents.erase(key);
        carried.merge(contents);
    }
    Scene::Places shifts;
    for (const auto& [key, centre] : before) {
        const Box* box = scene.box(key);
        if (box && box->rect.center() != centre && !carried.contains(key))
            shifts.emplace_back(key, box->rect.center() - centre);
    }
    return shifts;
}

/// `sign` is 1 to make the shifts, and -1 to take them back.
void rememberShifts(GraphView& view, GraphId graph, const Scene::Places& shifts, double sign) {
    view.remember(graph, [&](ViewChoices& choices) {
        for (const auto& [key, shift] : shifts)
            choices.offsets[key] += shift * sign;
    });
}

} // namespace

void setFolded(Workspace& workspace, GroupId id, bool folded) {
    const Scene* scene = workspace.scene();
    if (!scene || !id || !scene->lens().grouping().has(id))
        return;
    const std::string& key = scene->lens().grouping().group(id).key;
    workspace.view().rearrange([&](ViewChoices& choices) { choices.folded[key] = folded; }, BoxKey::of(id));
}

void setAllFolded(Workspace& workspace, bool folded) {
    workspace.view().rearrange([folded](ViewChoices& choices) {
        choices.allFolded = folded;
        choices.folded.clear();
    });
}

void setHidesShapeArithmetic(Workspace& workspace, bool hides) {
    const bool isInBlock = workspace.scene() && workspace.scene()->lens().block();
    workspace.view().rearrange([hides, isInBlock](ViewChoices& choices) {
        if (isInBlock)
            choices.block.hidesShapeArithmetic = hides;
        else
            choices.hidesShapeArithmetic = hides;
    });
}

void showNeighbourhood(Workspace& workspace) {
    constexpr int radius = 2;
    // A mask would bring in a node of every layer.
    constexpr std::size_t maxUsers = 8;
    const Model& model = workspace.model();
    std::set<NodeId> near(std::from_range, workspace.highlights().nodesAtSelection(true, true));
    for (int step = 0; step < radius; ++step) {
        for (const NodeId id : std::set(near)) {
            for (const ValueId input : dependencies(model, id)) {
                const NodeId feeder = model.producer(input);
                if (feeder && model.node(feeder).graph == workspace.graph())
                    near.insert(feeder);
            }
            for (const ValueId output : model.node(id).outputs)
                if (output)
                    near.insert_range(usersInGraph(model, output) | std::views::take(maxUsers));
        }
    }
    if (near.empty())
        return;
    workspace.view().rearrange([&near](ViewChoices& choices) { choices.focus.insert_range(near); },
                               workspace.selection().single());
}

void showWholeGraph(Workspace& workspace) {
    workspace.view().rearrange([](ViewChoices& choices) { choices.focus.clear(); }, workspace.selection().single());
}

void tidy(Workspace& workspace) {
    rearrangeAsStep(workspace, "Lay out afresh", [](ViewChoices& choices) { choices.offsets.clear(); });
}

void groupSelection(Workspace& workspace, const std::string& name) {
    const std::vector<NodeId> nodes = workspace.selectedNodes();
    if (nodes.empty())
        return;
    const std::size_t index = workspace.view().choices().userGroups.size();
    rearrangeAsStep(workspace, "Group " + counted(nodes.size(), "node"),
                    [&](ViewChoices& choices) { choices.userGroups.push_back({name, nodes}); });
    workspace.view().whenLaidOut([&workspace, index] { selectUserGroup(workspace, index); });
}

std::optional<std::size_t> selectedUserGroup(Workspace& workspace) {
    const GroupId id = workspace.selection().single().group();
    if (!id || !workspace.scene() || workspace.view().layoutJob().busy())
        return std::nullopt;
    return workspace.scene()->lens().grouping().group(id).userGroup;
}

void renameGroup(Workspace& workspace, const std::string& name) {
    if (const std::optional<std::size_t> index = selectedUserGroup(workspace))
        rearrangeAsStep(workspace, "Rename a group",
                        [&name, index = *index](ViewChoices& choices) { choices.userGroups.at(index).name = name; });
}

void ungroup(Workspace& workspace) {
    if (const std::optional<std::size_t> index = selectedUserGroup(workspace))
        rearrangeAsStep(workspace, "Ungroup", [index = *index](ViewChoices& choices) {
            choices.userGroups.erase(choices.userGroups.begin() + static_cast<std::ptrdiff_t>(index));
        });
}

void recordMove(Workspace& workspace, const Scene::Places& before) {
    GraphView& view = workspace.view();
    const Scene::Places shifts = shiftsSince(*view.scene(), before);
    Q_EMIT view.sceneChanged();
    // A neighbourhood has a layout of its own, which ends with it.
    if (shifts.empty() || view.scene()->lens().isFocused())
        return;
    rememberShifts(view, view.graph(), shifts, 1);
    for (const auto& [key, shift] : shifts)
        rememberKeyOf(view, key);

    const auto toggle = [&view, graph = view.graph(), shifts](bool undoing) {
        const double sign = undoing ? -1 : 1;
        rememberShifts(view, graph, shifts, sign);
        Scene* scene = view.sceneOf(graph);
        if (graph == view.graph() && view.layoutJob().busy())
            view.refresh(graph);
        else if (scene && !scene->lens().isFocused())
            scene->shift(shifts, sign);
        Q_EMIT view.sceneChanged();
    };
    workspace.document().addViewStep("Move " + counted(before.size(), "node"), toggle);
}

void rememberViewpoint(Workspace& workspace, const Viewpoint& viewpoint) {
    GraphView& view = workspace.view();
    view.remember(view.graph(), [&viewpoint](ViewChoices& choices) { choices.viewpoint = viewpoint; });
    rememberKeyOf(view, viewpoint.box);
}

} // namespace graft::arranging
