#pragma once

#include "core/model/model.h"

namespace graft {

/// The part of an edited model's main graph that is not as it was. Every other node that the outputs depend on has the
/// op, attributes, weights and wiring that it had, so if the region gives what it gave, so does the model.
struct ChangedRegion {
    std::vector<NodeId> nodes;
    /// The values that it reads from unchanged nodes.
    std::vector<ValueId> inputs;
    /// Those of its values that unchanged nodes read or that the model returns, and changed weights that it returns.
    std::vector<ValueId> outputs;
};

ChangedRegion changedRegion(const Model& before, const Model& after);

} // namespace graft
