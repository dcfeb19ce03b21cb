#include "core/groups/draft_group.h"

#include <set>
#include <unordered_set>

namespace graft::grouping {
namespace {

void addPositions(const Draft& draft, std::vector<int>& positions) {
    if (draft.isNode())
        positions.push_back(draft.position);
    for (const Draft& member : draft.members)
        addPositions(member, positions);
}

class IdiomGrouper {
public:
    IdiomGrouper(const Model& model, const Flow& flow, std::span<const Idiom> idioms)
        : m_model(model), m_flow(flow), m_idiomEndingAt(flow.nodes.size()), m_memberAt(flow.nodes.size()) {
        for (const Idiom& idiom : idioms) {
            const Idiom*& known = m_idiomEndingAt[positionOf(idiom.nodes.front())];
            if (!known || known->nodes.size() < idiom.nodes.size())
                known = &idiom;
        }
    }

    void groupWithin(Draft& group, bool isWhole) {
        for (Draft& member : group.members)
            if (!member.isNode())
                groupWithin(member, false);

        const auto endsIdiom = [this](const Draft& member) {
            return member.isNode() && m_idiomEndingAt[member.position];
        };
        if (std::ranges::none_of(group.members, endsIdiom))
            return;
        for (std::size_t index = 0; index < group.members.size(); ++index)
            noteMember(group, index);
        // An idiom inside another one ends first, so it is a member by the time that the outer one is made.
        for (std::size_t index = 0; index < group.members.size(); ++index)
            if (endsIdiom(group.members[index]))
                wrapIdiom(group, index);
        std::erase_if(group.members, [](const Draft& member) { return member.nodeCount == 0; });

        const bool isOneIdiom = group.members.size() == 1 && group.members.front().idiom;
        if (isOneIdiom && !isWhole && !group.userGroup && group.repeats == 0) {
            Draft only = std::move(group.members.front());
            group.idiom = only.idiom;
            // A name that was made up from the ops says less than the idiom's.
            if (!group.keyName.empty())
                group.name = only.name;
            group.members = std::move(only.members);
        }
    }

private:
    struct Membership {
        const Draft* group = nullptr;
        std::size_t index = 0;
    };

    int positionOf(NodeId id) const { return m_flow.numbers[id] - 1; }

    void noteMember(const Draft& group, std::size_t index) {
        std::vector<int> positions;
        addPositions(group.members[index], positions);
        for (const int position : positions)
            m_memberAt[position] = {&group, index};
    }

    /// The members of `group` that hold a node of the idiom, from the last to the first.
    std::set<std::size_t, std::greater<>> membersTouching(const Draft& group, const Idiom& idiom) const {
        std::set<std::size_t, std::greater<>> indexes;
        for (const NodeId id : idiom.nodes)
            if (const Membership& place = m_memberAt[positionOf(id)]; place.group == &group)
                indexes.insert(place.index);
        return indexes;
    }

    bool feedsOnly(NodeId id, const std::unordered_set<NodeId>& users) const {
        for (const ValueId output : m_model.node(id).outputs)
            for (const Use& use : output ? m_model.uses(output) : std::span<const Use>())
                if (!users.contains(use.node))
                    return false;
        return true;
    }

    /// A member joins if it lies within the idiom and feeds only what has joined, so folding makes no cycle. The new
    /// group takes the place of the last member, and the others are left empty.
    void wrapIdiom(Draft& group, std::size_t last) {
        const Idiom& idiom = *m_idiomEndingAt[group.members[last].position];
        const std::unordered_set<NodeId> idiomNodes(idiom.nodes.begin(), idiom.nodes.end());
        std::unordered_set<NodeId> taken{idiom.nodes.front()};
        std::vector<std::size_t> joining{last};
        for (const std::size_t index : membersTouching(group, idiom)) {
            const Draft& member = group.members[index];
            if (index >= last || member.userGroup || member.nodeCount > idiom.nodes.size())
                continue;
            std::vector<int> positions;
            addPositions(member, positions);
            for (const int position : positions)
                taken.insert(m_flow.nodes[position]);
            const bool joins = std::ranges::all_of(positions, [&](int position) {
                return idiomNodes.contains(m_flow.nodes[position]) && feedsOnly(m_flow.nodes[position], taken);
            });
            if (joins) {
                joining.push_back(index);
                continue;
            }
            for (const int position : positions)
                taken.erase(m_flow.nodes[position]);
        }
        if (joining.size() < 2 || !taken.contains(idiom.anchor))
            return;

        std::vector<Draft> members;
        for (const std::size_t index : joining | std::views::reverse)
            members.push_back(std::exchange(group.members[index], Draft{.nodeCount = 0}));
        group.members[last] = wrapped(std::string(lookOf(idiom.kind).title), members);
        group.members[last].idiom = &idiom;
        group.members[last].leavesKeysAlone = true;
        noteMember(group, last);
    }

    const Model& m_model;
    const Flow& m_flow;
    /// Both by position.
    std::vector<const Idiom*> m_idiomEndingAt;
    std::vector<Membership> m_memberAt;
};

} // namespace

Draft wrapped(std::string name, std::span<Draft> members) {
    Draft group{.name = std::move(name), .nodeCount = 0};
    for (Draft& member : members) {
        group.nodeCount += member.nodeCount;
        group.layersHash += member.layersHash;
        group.opsHash += member.opsHash;
        group.members.push_back(std::move(member));
    }
    return group;
}

void groupIdioms(Draft& whole, const Model& model, const Flow& flow, std::span<const Idiom> idioms) {
    if (!idioms.empty())
        IdiomGrouper(model, flow, idioms).groupWithin(whole, true);
}

} // namespace graft::grouping
