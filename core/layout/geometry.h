#pragma once

#include <QPointF>
#include <QRectF>

#include <vector>

namespace graft {

/// Runs of horizontal and vertical lines.
using Polyline = std::vector<QPointF>;

namespace metrics {
/// From a box to the next one down. A plain node fits into it, so that one can be inserted with nothing else moving.
constexpr double rankGap = 62;
constexpr double frameHeader = 26;
constexpr double cornerRadius = 7;
constexpr double portPitch = 26;
/// From an output port to the text of its shape.
constexpr double labelIndent = 8;
} // namespace metrics

} // namespace graft
