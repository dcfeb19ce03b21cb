#pragma once

#include "core/rewrite/rewrite.h"

namespace graft {

using InputShapes = std::vector<std::pair<ValueId, Shared<onnx::TensorShapeProto>>>;

/// What a change of sizes could not mend.
struct Obstacle {
    NodeId node;
    std::string cause;
};

/// Gives inputs of the model these shapes. It follows each size that was fixed through the graph, and mends the
/// constants that hard-code it. Returns the first node that is left wrong, or that allows a named size only one value.
std::optional<Obstacle> resizeInputs(Rewrite& work, const InputShapes& shapes, std::size_t batchAxis = 0);

} // namespace graft
