#pragma once

#include "core/groups/flow.h"
#include "core/idioms/idiom.h"

namespace graft::grouping {

/// A node, or a group while its members can still change.
struct Draft {
    int position = -1;
    std::string name;
    /// What stands for it in a group's key, if not its name.
    std::string keyName;
    std::vector<Draft> members;
    std::size_t nodeCount = 1;
    /// Of its layers and their weights' shapes, and apart from those, of all its ops.
    std::size_t layersHash = 0;
    std::size_t opsHash = 0;
    int repeats = 0;
    std::optional<std::size_t> userGroup;
    const Idiom* idiom = nullptr;
    /// It is no part of the keys of the groups inside it, so these outlast an edit that dissolves it.
    bool leavesKeysAlone = false;

    bool isNode() const { return position >= 0; }
};

/// A group of the members, which are moved into it.
Draft wrapped(std::string name, std::span<Draft> members);

/// Gives each idiom a group within the group that holds its last node. No group that is there loses its nodes or its
/// key. One that holds nothing but an idiom becomes the idiom's group.
void groupIdioms(Draft& whole, const Model& model, const Flow& flow, std::span<const Idiom> idioms);

} // namespace graft::grouping
