#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace graft {

/// Copies the weights that a command took from another model, so that an open model does not lose them when that
/// model's file is rewritten. `firstNew` is the first blob that the command added. Returns where they now lie.
std::vector<std::pair<BlobId, Blob>> copyBorrowedWeights(const Model& model, BlobId firstNew,
                                                         const Progress& progress = {});

} // namespace graft
