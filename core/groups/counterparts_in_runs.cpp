#include "core/groups/counterparts_in_runs.h"

namespace graft {
namespace {

/// The groups among the members of `parent` that have that name.
std::vector<GroupId> membersNamed(const Grouping& grouping, GroupId parent, const std::string& name) {
    std::vector<GroupId> found;
    for (const Member& member : grouping.group(parent).members)
        if (member.group && grouping.group(member.group).name == name)
            found.push_back(member.group);
    return found;
}

} // namespace

std::optional<PlaceInRun> placeInRun(const Grouping& grouping, GroupId id) {
    for (GroupId block = id; block; block = grouping.group(block).parent) {
        const Group& parent = grouping.group(grouping.group(block).parent);
        if (parent.repeats == 0)
            continue;
        PlaceInRun place;
        for (const Member& member : parent.members) {
            if (member.group == block)
                place.index = place.blocks.size();
            if (member.group)
                place.blocks.push_back(member.group);
        }
        return place;
    }
    return std::nullopt;
}

GroupId counterpartInRun(const Grouping& grouping, GroupId id, int steps) {
    const std::optional<PlaceInRun> place = placeInRun(grouping, id);
    if (!place)
        return {};
    const std::ptrdiff_t wanted = static_cast<std::ptrdiff_t>(place->index) + steps;
    if (wanted < 0 || wanted >= std::ssize(place->blocks))
        return {};

    std::vector<GroupId> wayUp;
    for (GroupId step = id; step != place->blocks[place->index]; step = grouping.group(step).parent)
        wayUp.push_back(step);
    GroupId counterpart = place->blocks[wanted];
    for (const GroupId step : wayUp | std::views::reverse) {
        const Group& own = grouping.group(step);
        const std::vector<GroupId> namesakes = membersNamed(grouping, own.parent, own.name);
        const std::vector<GroupId> candidates = membersNamed(grouping, counterpart, own.name);
        const std::ptrdiff_t number = std::ranges::find(namesakes, step) - namesakes.begin();
        if (number >= std::ssize(candidates))
            break;
        counterpart = candidates[number];
    }
    return counterpart;
}

bool areCounterparts(const Grouping& grouping, GroupId a, GroupId b) {
    if (!grouping.has(a) || !grouping.has(b))
        return false;
    const std::optional<PlaceInRun> from = placeInRun(grouping, a);
    const std::optional<PlaceInRun> to = placeInRun(grouping, b);
    if (!from || !to || from->index == to->index)
        return false;
    return counterpartInRun(grouping, a, static_cast<int>(to->index) - static_cast<int>(from->index)) == b;
}

} // namespace graft
