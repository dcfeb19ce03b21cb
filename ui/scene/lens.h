#pragma once

#include "ui/scene/view_choices.h"

#include <unordered_set>

namespace graft {

/// Which box shows each node of a graph, and which values go without wires, under the user's choices.
class Lens {
public:
    Lens(const Model& model, const Shapes& shapes, GraphId graph, const ViewChoices& choices,
         const Progress& progress = {});

    GraphId graph() const { return m_graph; }
    const Grouping& grouping() const { return m_grouping; }
    /// Whether only a part of the graph is shown: a neighbourhood or a block.
    bool isFocused() const { return m_isNeighbourhood || m_block; }
    /// The group that is shown alone, if any.
    GroupId block() const { return m_block; }
    bool isInFocus(NodeId id) const { return !isFocused() || m_inFocus[id]; }
    /// Whether the group lies inside the block. With no block, all do.
    bool isInBlock(GroupId id) const;

    bool isFolded(GroupId id) const { return m_folded.contains(id); }

    /// Its own, or that of the folded group that it lies in. None if it is hidden or out of focus.
    BoxKey boxOf(NodeId id) const;
    /// Likewise.
    BoxKey boxOf(GroupId id) const;
    /// The innermost unfolded group around a box of a node or a group.
    GroupId frameOf(BoxKey key) const;

    bool isShapeArithmetic(NodeId id) const { return m_hidden[id]; }
    /// It has users in so many frames that each shows its name in place of a wire.
    bool isStub(ValueId id) const { return m_stubs[id]; }
    /// An output of a cache, which in a block is a row of the node that makes it.
    bool isOutputByName(ValueId id) const { return m_outputsByName.contains(id); }
    /// One of many inputs or outputs of the graph that a folded group lists in a row.
    bool isBundled(ValueId id) const { return m_bundled[id]; }
    std::span<const ValueId> bundledIn(GroupId id) const;

    /// Edits have emptied a group, changed an idiom, or added more than can be placed one by one.
    bool isOutgrown() const { return m_isOutgrown; }
    /// Whether an edit changed a node or a constant of an idiom, which may then be none, or have other parameters.
    bool touchesIdiom(const Model& model, const ChangeSet& changes) const;
    /// New nodes join the unfolded group that their neighbours share. Returns the groups whose nodes came or went.
    std::set<GroupId> follow(const Model& model, const ChangeSet& changes);

private:
    /// The groups that start unfolded in a graph that opens folded.
    std::unordered_set<GroupId> largestGroups() const;
    void chooseFolded(const ViewChoices& choices);
    void hideShapeArithmetic(const Model& model, const Shapes& shapes);
    void chooseStubs(const Model& model);
    void chooseStubsOfBlock(const Model& model);
    void bundleInterface(const Model& model);
    void adopt(const Model& model, NodeId id);

    GraphId m_graph;
    Grouping m_grouping;
    bool m_isNeighbourhood = false;
    GroupId m_block;

    bool m_isOutgrown = false;
    Table<NodeId, bool> m_inFocus;
    std::unordered_set<GroupId> m_folded;
    /// The outermost folded group around each node.
    Table<NodeId, GroupId> m_foldedInto;
    Table<NodeId, bool> m_hidden;
    Table<ValueId, bool> m_stubs;
    Table<ValueId, bool> m_bundled;
    std::unordered_set<ValueId> m_outputsByName;
    std::unordered_map<GroupId, std::vector<ValueId>> m_bundles;
};

/// The group to show alone. None if there is no block, or if no group holds what is left of it.
GroupId findBlock(const Grouping& grouping, const EnteredBlock& block);

/// "past_key_values" of "past_key_values.3.key".
std::string_view bundleName(std::string_view valueName);

} // namespace graft
