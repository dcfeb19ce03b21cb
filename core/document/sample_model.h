#pragma once

#include "core/model/model.h"

namespace graft {

/// A small residual network with seeded weights, a local function and an If, for trying Graft with no model at hand.
Model sampleModel();
/// Writes the sample into the cache if it is not there, and returns its path.
std::filesystem::path writeSampleModel();
std::filesystem::path sampleModelPath();

/// Writes the empty model that a new one starts from, which its journal needs as a base. Each `number` is another file.
std::filesystem::path writeEmptyModel(int number);
std::filesystem::path emptyModelPath(int number);
/// The sample or an empty model, which a save must ask a name for.
bool isNameless(const std::filesystem::path& path);

} // namespace graft
