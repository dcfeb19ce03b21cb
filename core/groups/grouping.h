#pragma once

#include "core/base/progress.h"
#include "core/idioms/idiom_kind.h"
#include "core/model/model.h"

#include <unordered_map>

namespace graft {

/// Follows from the group's key, so it names the same group after the graph is grouped anew. None is the graph itself.
using GroupId = Id<struct GroupTag>;
GroupId groupIdOf(std::string_view key);

/// One of the two is set.
struct Member {
    NodeId node;
    GroupId group;
    bool operator==(const Member&) const = default;
};

struct Idiom;

/// What a group's nodes spell out.
struct IdiomLabel {
    IdiomKind kind = IdiomKind::Attention;
    std::string details;
};

struct Group {
    std::string name;
    /// Its path, which is unique in the graph.
    std::string key;
    GroupId parent;
    /// Each after those that feed it.
    std::vector<Member> members;
    /// At any depth.
    std::size_t nodeCount = 0;
    /// Of a run of blocks that are alike: how many. Else 0.
    int repeats = 0;
    /// Which of the user's groups it is, or is a part of.
    std::optional<std::size_t> userGroup;
    std::optional<IdiomLabel> idiom;
};

struct UserGroup {
    std::string name;
    std::vector<NodeId> nodes;
};

/// The nodes of one graph as a tree of groups, any of which can be folded into one box without making a cycle. Constant
/// nodes are in none.
class Grouping {
public:
    /// Gives the idioms that become groups. It is called once the other groups are made, so that it may wait for a
    /// search that ran meanwhile.
    using IdiomSource = std::function<std::span<const Idiom>()>;

    Grouping(const Model& model, GraphId graph, std::span<const UserGroup> userGroups = {},
             const IdiomSource& idioms = {}, const Progress& progress = {});

    bool has(GroupId id) const { return m_groups.contains(id); }
    const Group& group(GroupId id) const { return m_groups.at(id); }
    /// With the graph itself.
    const std::unordered_map<GroupId, Group>& groups() const { return m_groups; }
    /// The innermost.
    GroupId groupOf(NodeId id) const { return m_places[id].group; }
    bool knows(NodeId id) const { return m_places[id].isKnown; }
    /// At any depth, in order.
    std::vector<NodeId> nodesIn(GroupId id, std::size_t most = SIZE_MAX) const;
    /// The innermost that holds both.
    GroupId common(GroupId a, GroupId b) const;
    /// Parents before their members, without the graph itself.
    std::vector<GroupId> inOrder() const;

    /// For a node that an edit made: it joins `group`, after the member that holds `after` if there is one.
    void adopt(NodeId id, GroupId group, NodeId after);
    /// A node that is gone leaves its group, and goes back there if it returns.
    void setPresent(NodeId id, bool present);

private:
    friend class GroupBuilder;

    struct Place {
        GroupId group;
        bool isKnown = false;
        bool isPresent = false;
        /// Among the members, when it left.
        std::uint32_t position = 0;
    };

    std::unordered_map<GroupId, Group> m_groups;
    Table<NodeId, Place> m_places;
};

} // namespace graft
