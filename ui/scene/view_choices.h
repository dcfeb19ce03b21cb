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
};

} // namespace graft
