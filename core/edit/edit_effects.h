#pragma once

#include "core/infer/shapes.h"

namespace graft {

/// A model with its shapes.
struct InferredModel {
    const Model& model;
    const Shapes& shapes;
};

/// What an edit does, in a few short lines: the nodes that come, go and change, by their op, and the inputs and outputs
/// that are new, gone or of another type. `changes` lead from `before` to `after`.
std::vector<std::string> effectsOfEdit(const InferredModel& before, const InferredModel& after,
                                       const ChangeSet& changes);

} // namespace graft
