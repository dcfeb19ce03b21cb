#pragma once

#include "ui/workspace/workspace.h"

namespace graft::arranging {

// How the user arranges the graph in view. None of this changes the model.

// These lay the graph out anew, in the background.
void setFolded(Workspace& workspace, GroupId id, bool folded);
void setAllFolded(Workspace& workspace, bool folded);
void setHidesShapeArithmetic(Workspace& workspace, bool hides);
/// Shows only the nodes near the selection, beside those that are in focus already.
void showNeighbourhood(Workspace& workspace);
void showWholeGraph(Workspace& workspace);

// So do these, and each is an undo step.
/// Puts the boxes that were moved back where the layout has them.
void tidy(Workspace& workspace);
void groupSelection(Workspace& workspace, const std::string& name);
/// Both are for the selected group, if the user made it.
void renameGroup(Workspace& workspace, const std::string& name);
void ungroup(Workspace& workspace);

/// The place of the selected group among the user's own, if it is one of them.
std::optional<std::size_t> selectedUserGroup(Workspace& workspace);
/// Makes an undo step of boxes that have been moved from `before` to where they are.
void recordMove(Workspace& workspace, const Scene::Places& before);
/// Remembers what the canvas shows, for when the graph is next in view.
void rememberViewpoint(Workspace& workspace, const Viewpoint& viewpoint);

} // namespace graft::arranging
