#pragma once

#include "ui/scene/box.h"

#include <map>
#include <set>

namespace graft {

/// Where the user looks, told by a box, so that it still means the same after the graph is laid out anew.
struct Viewpoint {
    BoxKey box;
    /// From the box's anchor to the middle of the view.
    QPointF offset;
    double zoom = 1;
};

/// A group that is shown alone. It is not stored, so a model always opens as a whole.
struct EnteredBlock {
    /// Empty if there is none.
    std::string key;
    /// As it was entered. If an edit dissolves the group, the smallest that holds what is left of these is shown.
    std::vector<NodeId> nodes;
    /// A block is entered to be read, so it starts without its shape arithmetic.
    bool hidesShapeArithmetic = true;
    /// The nodes that the user added while inside. They are shown even if they belong to another group.
    std::set<NodeId> addedNodes;
};

/// All that the user has chosen about how one graph is shown.
struct ViewChoices {
    /// None leaves it to the size of the graph.
    std::optional<bool> allFolded;
    /// The exceptions, by key.
    std::map<std::string, bool> folded;
    bool hidesShapeArithmetic = false;
    std::vector<UserGroup> userGroups;
    /// If there are any, only these are shown.
    std::set<NodeId> focus;
    /// From where the layout puts each box.
    std::map<BoxKey, QPointF> offsets;
    /// Of the groups that the offsets and the viewpoint name.
    std::map<GroupId, std::string> groupKeys;
    Viewpoint viewpoint;
    EnteredBlock block;
};

} // namespace graft
