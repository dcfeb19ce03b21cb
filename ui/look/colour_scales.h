#pragma once

#include <QColor>

namespace graft {

// Each takes a level from 0 to 1. Their lightness tells the order too, so they need no sense of red and green.

/// For elements: dark violet through teal to yellow.
QRgb elementColour(double level);
/// For nodes: from calm blue to alarming orange.
QColor heatColour(double level);
QColor mixed(const QColor& from, const QColor& to, double share);

} // namespace graft
