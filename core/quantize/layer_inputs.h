#pragma once

#include "core/quantize/layers.h"

#include <random>

namespace graft {

/// What a layer's weight is multiplied with in one run.
struct LayerInputs {
    /// Some of the rows: for a convolution, windows of its input. Each has the columns of all groups.
    std::vector<float> rows;
    /// How many there are in all.
    std::size_t count = 0;
};

/// Takes at most `maxRows`, at random.
LayerInputs sampleLayerInputs(const Model& model, const Layer& layer, const Tensor& input, std::size_t maxRows,
                              std::mt19937_64& random);

/// The numbers of a tensor of float32, where they lie, or else converted into `spare`.
std::span<const float> viewAsFloats(const Tensor& tensor, std::vector<float>& spare);

} // namespace graft
