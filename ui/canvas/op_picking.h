#pragma once

#include "ui/canvas/gesture.h"

namespace graft {

// Each asks for an op in a list at the place where it will go, and adds it. Places are in the scene.

/// On the selected edge, else after the selected box, else unconnected in the middle of the view.
void pickOpForSelection(Canvas& canvas);
void pickLooseOp(Canvas& canvas, QPointF place);
/// For a wire that was dragged from the port to an empty place. The list has the ops that fit the port, and the new
/// node is wired to it.
void pickOpForPort(Canvas& canvas, const PortHit& port, QPointF place);

} // namespace graft
