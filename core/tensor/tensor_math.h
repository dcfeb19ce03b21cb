#pragma once

#include "core/model/tensor.h"

namespace graft {

// Arithmetic on whole tensors of any element type. Each throws if the type has no such operation.

/// Elements that the new type cannot hold become the nearest that it can, and are counted in `clamped`. Infinities stay
/// where the type has them. Reals are rounded to the nearest integer.
Tensor castTensor(const Tensor& tensor, int type, std::size_t& clamped);
Tensor scaleTensor(const Tensor& tensor, double factor, std::size_t& clamped);
/// `order` must be a permutation of the axes.
Tensor transposeTensor(const Tensor& tensor, const Dims& order);
/// The elements at `first` plus each index times `strides`, which count elements and may be negative.
Tensor stridedTensor(const Tensor& tensor, std::int64_t first, const Dims& dims, const Dims& strides);
/// How many elements apart the neighbours along each axis lie.
Dims stridesOf(const Dims& dims);
/// Without that axis.
Tensor tensorAt(const Tensor& tensor, std::size_t axis, std::int64_t index);
/// The parts have one shape.
Tensor concatenateTensors(std::span<const Tensor> parts, std::size_t axis);
/// `element` has one element, of the right type.
Tensor filledTensor(const Tensor& element, Dims dims);
Tensor withElement(const Tensor& tensor, std::size_t index, const Tensor& element);
/// Each slice along the first axis times its factor.
Tensor scaleRows(const Tensor& tensor, std::span<const double> factors);
std::vector<double> numbersIn(const Tensor& tensor);

Tensor intsTensor(const Dims& numbers);
Tensor scalarTensor(int type, double number);
Tensor numbersTensor(int type, std::span<const double> numbers, Dims dims);

} // namespace graft
