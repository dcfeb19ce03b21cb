#pragma once

#include "core/model/model.h"

namespace graft {

/// A small residual network with seeded weights, a local function and an If, for trying Graft with no model at hand.
Model sampleModel();
/// Writes the sample into the cache if it is not there, and returns its path.
std::filesystem::path writeSampleModel();
std::filesystem::path sampleModelPath();

} // namespace graft
