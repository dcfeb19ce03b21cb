#pragma once

#include "ui/scene/marks.h"

namespace graft {

/// Where an arrow key leads: up and down along an edge, left and right to the next box beside. With nothing selected,
/// to the box nearest to `centre`. None if there is no way.
BoxKey neighbour(const Scene& scene, const Selection& selection, Qt::Key arrow, QPointF centre);

} // namespace graft
