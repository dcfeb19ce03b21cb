#pragma once

#include "core/infer/shapes.h"
#include "core/model/tensor.h"

namespace graft {

/// Adds a size for each symbol that has none: 1, but 224 for the sides of an image and 0 for the past of a cache.
DimValues withDefaultSizes(const Model& model, DimValues dims);

/// A size for each symbol, moved as little as it takes to meet what the graph requires. Variant 0 starts from the
/// defaults, and 1 from larger ones. A `length` other than 0 goes to the symbols on the last axes.
DimValues fittingSizes(const Model& model, const Shapes& shapes, const DimValues& pinned, int variant,
                       std::int64_t length = 0);

/// Moves the sizes that are not `pinned` as little as it takes to meet what the graph requires.
DimValues meetingRequirements(const Model& model, const Shapes& shapes, DimValues dims, const DimValues& pinned);

/// The same for the same seed: floats in [0, 1), ids inside the table that they index, and masks of ones. `dims` must
/// size every symbol.
Datum generateInput(const Model& model, const Shapes& shapes, ValueId input, const DimValues& dims, std::uint64_t seed);

/// "batch=1, seq=16", of the first few.
std::string sizesText(const DimValues& dims);

} // namespace graft
