#pragma once

#include "ui/scene/scene.h"

namespace graft {

class Canvas;

/// HTML about the port, row or box under `pixel`, else about `edge`. Empty if there is nothing.
QString tooltipAt(const Canvas& canvas, QPointF pixel, const EdgeRef& edge);

} // namespace graft
