#pragma once

#include "core/model/tensor.h"

namespace graft {

Tensor floatsTensor(std::span<const float> numbers, Dims dims);

/// `count` elements of a real type, from `first` on.
std::vector<float> floatsIn(const Tensor& tensor, std::size_t first, std::size_t count);

} // namespace graft
