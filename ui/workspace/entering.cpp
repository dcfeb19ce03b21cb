#include "ui/workspace/entering.h"

#include "core/groups/counterparts_in_runs.h"
#include "ui/workspace/workspace.h"

namespace graft::entering {
namespace {

const Grouping& groupingOf(Workspace& workspace) {
    return workspace.scene()->lens().grouping();
}

/// The block that was last asked for, so that steps add up while a layout is under way.
GroupId chosenBlock(Workspace& workspace) {
    return workspace.scene() ? findBlock(groupingOf(workspace), workspace.view().choices().block) : GroupId{};
}

EnteredBlock blockFor(const Grouping& grouping, GroupId id) {
    return id ? EnteredBlock{grouping.group(id).key, grouping.nodesIn(id)} : EnteredBlock();
}

/// Layers that are alike are laid out alike, so the counterpart of a box stands in its place.
void keepSelectionInPlace(Workspace& workspace) {
    const Box* selected = workspace.scene()->box(workspace.selection().single());
    if (!selected)
        return;
    const QPointF header = selected->anchor() + QPointF(0, 1);
    workspace.view().whenLaidOut([&workspace, header, role = selected->role] {
        if (const Box* box = workspace.scene()->boxAt(header); box && box->role == role)
            workspace.highlights().select({.boxes = {box->key}});
    });
}

} // namespace

GroupId currentBlock(Workspace& workspace) {
    return workspace.scene() ? workspace.scene()->lens().block() : GroupId{};
}

GroupId blockAtSelection(Workspace& workspace) {
    const BoxKey key = workspace.selection().single();
    if (!workspace.scene() || !key || key.value())
        return {};
    const GroupId id = key.group() ? key.group() : groupingOf(workspace).groupOf(key.node());
    return id == currentBlock(workspace) ? GroupId{} : id;
}

void enterBlock(Workspace& workspace, GroupId id) {
    if (!workspace.scene() || !groupingOf(workspace).has(id))
        return;
    const Group& group = groupingOf(workspace).group(id);
    if (group.repeats > 0)
        id = std::ranges::find_if(group.members, [](const Member& member) { return !member.node; })->group;
    workspace.view().rearrange([block = blockFor(groupingOf(workspace), id)](ViewChoices& choices) {
        choices.focus.clear();
        choices.block = block;
    });
}

void leaveBlock(Workspace& workspace) {
    const GroupId left = currentBlock(workspace);
    if (!left)
        return;
    const Grouping& grouping = groupingOf(workspace);
    GroupId around = grouping.group(left).parent;
    // A run is entered by its blocks, so it is no stop on the way out.
    if (grouping.group(around).repeats > 0)
        around = {};
    enterBlock(workspace, around);
    workspace.view().whenLaidOut([&workspace, left] {
        if (!groupingOf(workspace).has(left))
            return;
        if (const BoxKey box = workspace.scene()->standInFor(BoxKey::of(left)))
            workspace.highlights().select({.boxes = {box}});
    });
}

bool canStep(Workspace& workspace, int steps) {
    const GroupId block = chosenBlock(workspace);
    return block && counterpartInRun(groupingOf(workspace), block, steps);
}

void stepThroughRun(Workspace& workspace, int steps) {
    if (!canStep(workspace, steps))
        return;
    const Grouping& grouping = groupingOf(workspace);
    const std::string from = grouping.group(chosenBlock(workspace)).key;
    EnteredBlock next = blockFor(grouping, counterpartInRun(grouping, chosenBlock(workspace), steps));
    next.hidesShapeArithmetic = workspace.view().choices().block.hidesShapeArithmetic;
    const std::string& to = next.key;
    workspace.view().rearrange([&from, &to, &next](ViewChoices& choices) {
        std::map<std::string, bool> carried;
        for (const auto& [key, isFolded] : choices.folded)
            if (key.starts_with(from + "/"))
                carried[to + key.substr(from.size())] = isFolded;
        std::erase_if(choices.folded, [&to](const auto& entry) { return entry.first.starts_with(to + "/"); });
        choices.folded.merge(carried);
        choices.block = next;
    });
    keepSelectionInPlace(workspace);
}

} // namespace graft::entering
