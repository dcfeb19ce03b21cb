#pragma once

#include "core/quantize/calibration.h"

namespace graft {

/// Evens out the channels of those inputs of layers that have outliers, and changes the weights to match, so that the
/// model computes what it did. The factors go into the normalization or convolution before where they can, and else
/// into a Mul. Returns how many inputs it smoothed. The layers must be found anew afterwards.
std::size_t smoothChannels(const CalibrationTask& task, const Progress& progress);

} // namespace graft
