#pragma once

#include "core/base/progress.h"
#include "core/model/tensor.h"

namespace graft {

/// Decodes the elements of a real type from `first` on, as many as `into` has room for.
void readNumbers(const Tensor& tensor, std::size_t first, std::span<double> into);

/// Hands over all elements of a real type in pieces that fit the processor's cache, each with the index of its first.
void forEachPiece(const Tensor& tensor, const std::function<void(std::size_t, std::span<const double>)>& visit,
                  const Progress& progress = {});

/// Whether element `a` is less than element `b`, exactly for 64-bit integers too.
bool isLess(const Tensor& tensor, std::size_t a, std::size_t b);

} // namespace graft
