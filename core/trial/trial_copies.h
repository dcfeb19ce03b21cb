#pragma once

#include "core/infer/shapes.h"

namespace graft {

// Copies of a model for trials. The model's own nodes and values keep their ids.

enum class Noise : std::uint8_t {
    /// Each random op gives the same numbers in every run and in every version of the model.
    Seeded,
    /// Each gives its mean where it can, so that a sample gets the same wherever it stands in a batch.
    Still,
};

Model withRepeatableNoise(Model model, Noise noise);
bool hasRandomOps(const Model& model);

/// ONNX Runtime's CPU provider keeps float32 between nodes of float16, which hides what a GPU would give. In this copy
/// each value of float16 is rounded.
Model withHalvesRounded(Model model, const Shapes& shapes);

} // namespace graft
