#pragma once

#include "ui/workspace/workspace.h"

class QWidget;

namespace graft {

// What the menus, the viewer and the debug panel all offer.

bool isWatched(Workspace& workspace, ValueId id);
void toggleWatch(Workspace& workspace, ValueId id);
/// For the selected nodes; for a group, its first.
void toggleBreakpoints(Workspace& workspace);
void toggleOpBreakpoint(Workspace& workspace, NodeId id);
/// Asks for elements or a file.
void askToOverwrite(Workspace& workspace, ValueId id, QWidget* parent);

} // namespace graft
