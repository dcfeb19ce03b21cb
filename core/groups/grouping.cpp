#include "core/groups/grouping.h"

namespace graft {

GroupId groupIdOf(std::string_view key) {
    return {static_cast<std::uint32_t>(std::hash<std::string_view>()(key) % GroupId::none)};
}

std::vector<NodeId> Grouping::nodesIn(GroupId id, std::size_t most) const {
    std::vector<NodeId> nodes;
    for (const Member& member : group(id).members) {
        if (nodes.size() >= most)
            break;
        if (member.node)
            nodes.push_back(member.node);
        else
            nodes.append_range(nodesIn(member.group, most - nodes.size()));
    }
    return nodes;
}

GroupId Grouping::common(GroupId a, GroupId b) const {
    for (; a; a = group(a).parent)
        for (GroupId other = b; other; other = group(other).parent)
            if (other == a)
                return a;
    return {};
}

std::vector<GroupId> Grouping::inOrder() const {
    std::vector<GroupId> order;
    for (std::vector<GroupId> stack(1); !stack.empty();) {
        const GroupId id = stack.back();
        stack.pop_back();
        if (id)
            order.push_back(id);
        for (const Member& member : group(id).members | std::views::reverse)
            if (member.group)
                stack.push_back(member.group);
    }
    return order;
}

void Grouping::adopt(NodeId id, GroupId group, NodeId after) {
    Member before{after};
    for (GroupId holder = groupOf(after); holder && holder != group; holder = this->group(holder).parent)
        before = {.group = holder};
    const std::vector<Member>& members = this->group(group).members;
    m_places.edit(id) = {group, true, false,
                         static_cast<std::uint32_t>(std::ranges::find(members, before) - members.begin() + 1)};
    setPresent(id, true);
}

void Grouping::setPresent(NodeId id, bool present) {
    if (!knows(id) || m_places[id].isPresent == present)
        return;
    Place& place = m_places.edit(id);
    place.isPresent = present;
    std::vector<Member>& members = m_groups.at(place.group).members;
    if (present) {
        members.insert(members.begin() + std::min<std::ptrdiff_t>(place.position, std::ssize(members)), {id});
    } else {
        const auto found = std::ranges::find(members, Member{id});
        place.position = static_cast<std::uint32_t>(found - members.begin());
        members.erase(found);
    }
    for (GroupId holder = place.group;; holder = group(holder).parent) {
        m_groups.at(holder).nodeCount += present ? 1 : -1;
        if (!holder)
            break;
    }
}

} // namespace graft
