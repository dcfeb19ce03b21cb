#pragma once

#include "core/layout/geometry.h"

#include <functional>

namespace graft {

// Placing one box or one wire into a finished picture, with nothing else moving.

/// What lies in an area. A rectangle with no width or no height is a wire, which may be crossed but not run along.
using Obstacles = std::function<std::vector<QRectF>(const QRectF& area)>;

/// A wire that leaves `from` downwards and reaches `to` from above, around what is in the way if it can.
Polyline routeWire(QPointF from, QPointF to, const Obstacles& obstacles);

/// The place nearest to `wanted` where it touches no box.
QRectF freePlace(const QRectF& wanted, const Obstacles& obstacles);

} // namespace graft
