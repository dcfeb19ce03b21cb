#pragma once

#include "core/quantize/layers.h"
#include "core/quantize/staged_run.h"

namespace graft {

/// What the runtime made of one layer.
struct LayerKernel {
    /// Empty if no kernel could be traced to the layer.
    std::string op;
    double milliseconds = 0;

    bool isInteger() const;
};

/// Of one run with one thread on the runtime's CPU provider, with all its optimizations.
struct Speed {
    double latencyMs = 0;
    /// One for each layer.
    std::vector<LayerKernel> kernels;
};

/// Whether an op of ONNX or of the runtime multiplies in integers.
bool isIntegerKernel(std::string_view op);

/// The model is timed in the stages in which it fits into memory. Throws RunError.
Speed measureSpeed(const Model& model, std::span<const Layer> layers, const ValueData& inputs, Runtime& runtime,
                   Shelf& shelf, const Progress& progress);

} // namespace graft
