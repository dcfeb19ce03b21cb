#pragma once

#include "core/groups/grouping.h"

namespace graft::grouping {

// What the steps of grouping share. Nodes go by their position in the flow.

/// The nodes of a graph but the constants, each after those that feed it. What only prepares a weight stands just
/// before its first user.
struct Flow {
    Flow(const Model& model, GraphId graph);
    int size() const { return static_cast<int>(nodes.size()); }

    std::vector<NodeId> nodes;
    /// Earlier positions only, so an edge that closes a cycle is left out.
    std::vector<std::vector<int>> feeders;
    /// The position plus one.
    Table<NodeId, int> numbers;
};

/// A tree of name scopes, whose first is the graph itself.
struct Scopes {
    struct Scope {
        int parent = -1;
        int depth = 0;
        std::string name;
        std::optional<std::size_t> userGroup;
    };

    Scopes(const Model& model, const Flow& flow, std::span<const UserGroup> userGroups);
    /// The scope at `depth` that holds the node; -1 if the node lies less deep.
    int enclosing(int position, int depth) const;

    std::vector<Scope> scopes{{}};
    /// For each position.
    std::vector<int> scopeOf;
    /// Whether the names say anything.
    bool areNamed = false;
};

/// Parts `positions`, which rise, by their labels, and splits a label where folding it whole would make a cycle. A
/// negative label stands alone. Each part comes after those that feed it.
std::vector<std::vector<int>> convexParts(const Flow& flow, std::span<const int> positions,
                                          std::span<const int> labels);

/// `count` blocks in a row that have the same ops.
struct Repeat {
    std::size_t start = 0;
    std::size_t length = 0;
    std::size_t count = 0;
};
/// Among `positions`, in order and apart from each other.
std::vector<Repeat> findRepeats(const Model& model, const Flow& flow, std::span<const int> positions);

} // namespace graft::grouping
