#pragma once

#include "core/groups/grouping.h"

namespace graft {

class Workspace;

/// Showing one block of a graph alone. Each change lays the graph out anew, in the background.
namespace entering {

/// The block that is shown alone. None if the whole graph is.
GroupId currentBlock(Workspace& workspace);
/// The selected group, else the one around the selected node. None if that is shown alone already.
GroupId blockAtSelection(Workspace& workspace);

/// For a run of blocks it enters the first, and for no group it shows the whole graph.
void enterBlock(Workspace& workspace, GroupId id);
/// Goes to the block around the current one, and selects the one that was left.
void leaveBlock(Workspace& workspace);

bool canStep(Workspace& workspace, int steps);
/// Goes to the same place in a later or earlier block of the run. What is unfolded here is unfolded there.
void stepThroughRun(Workspace& workspace, int steps);

} // namespace entering
} // namespace graft
