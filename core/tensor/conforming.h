#pragma once

#include "core/model/tensor.h"

namespace graft {

// Making an array, as a user saved it, into the type and shape that a model takes, where that keeps its meaning.

/// The same numbers in another element type. Only floats may be rounded, and only to a narrower float. Throws, naming
/// the first element that would change otherwise.
Tensor convertedTensor(const Tensor& tensor, int type);

/// The shape that an array of `given` sizes has for an input of `wanted` sizes, of which the free ones are negative.
/// Axes of size 1 are added, the batch's first, or dropped from the front. None if that cannot make it fit. Throws if
/// it can in several ways.
std::optional<Dims> conformedDims(const Dims& given, const Dims& wanted, std::size_t batchAxis = 0);

/// The shape of which a table is the rows and columns, as Graft exports a tensor: `wanted`, with 1 for its free sizes,
/// if that has as many elements and columns. Else the table's own.
Dims unfoldedTable(const Dims& table, Dims wanted);

} // namespace graft
