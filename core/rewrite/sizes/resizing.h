#pragma once

#include "core/rewrite/sizes/size_trace.h"
#include "core/surgery/rewrite.h"

namespace graft {

using InputShapes = std::vector<std::pair<ValueId, Shared<onnx::TensorShapeProto>>>;

struct Resizing {
    InputShapes shapes;
    /// Every size that changes is the batch. Otherwise only one on a first axis is, or one that gets the name of such a
    /// one.
    bool isBatch = false;
    /// Another input may get its size from the next command, so a conflict with it is no obstacle yet.
    bool mayAwait = false;
};

/// Gives inputs of the model new shapes. It follows each size that was fixed through the graph, and mends the constants
/// that hard-code it. Returns the first node that is left wrong, or that allows a named size only one value.
std::optional<Obstacle> resizeInputs(Rewrite& work, const Resizing& resizing);

/// Whether the model would take the shapes. It changes nothing. The result is how many nodes do, or none if all do.
std::optional<std::size_t> nodesTakingShapes(const Rewrite& work, const Resizing& resizing);

} // namespace graft
