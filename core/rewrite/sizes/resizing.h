#pragma once

#include "core/rewrite/sizes/size_trace.h"
#include "core/surgery/rewrite.h"

namespace graft {

using InputShapes = std::vector<std::pair<ValueId, Shared<onnx::TensorShapeProto>>>;

struct Resizing {
    InputShapes shapes;
    /// If it is set, each size that changes counts as the batch. If not, a size counts as the batch only if it lies on
    /// the first axis of an input, or if it is given the same name as such a size.
    bool isBatch = false;
    /// Another input may get its size from the next command, so a conflict with it is no obstacle yet.
    bool mayAwait = false;
};

/// Gives inputs of the model new shapes. It follows each size that was fixed through the graph, and mends the constants
/// that hard-code it. Returns the first node that is still wrong, or that would work for just one value of a size that
/// was meant to vary.
std::optional<Obstacle> resizeInputs(Rewrite& work, const Resizing& resizing);

/// Tries the shapes without changing anything. If a node refuses them, it returns how many nodes took them. If the
/// whole model takes them, it returns nothing.
std::optional<std::size_t> nodesTakingShapes(const Rewrite& work, const Resizing& resizing);

} // namespace graft
