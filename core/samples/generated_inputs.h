#pragma once

#include "core/infer/shapes.h"
#include "core/model/tensor.h"

namespace graft {

/// Of a tensor type, with -1 for each that is not a number.
Dims declaredSizes(const onnx::TypeProto& type);
/// For each axis of a tensor type, the name of its size, or nothing.
std::vector<std::string> sizeNamesOf(const onnx::TypeProto& type);
/// The shape in which the input of this name and type is generated. Throws if that is too large.
Dims generatedDims(const std::string& name, const onnx::TypeProto& type);

/// Adds a size for each symbol that has none: 1, but 224 for the sides of an image and 0 for the past of a cache.
DimValues withDefaultSizes(const Model& model, DimValues dims);

/// The same with 128 for the length of a sequence, and moved to meet what the graph requires. Costs are told at these.
DimValues withTypicalSizes(const Model& model, const Shapes& shapes, const DimValues& pinned);
/// A size for each symbol, moved as little as it takes to meet what the graph requires. Variant 0 starts from the
/// defaults, and 1 from larger ones. A `length` other than 0 goes to the symbols on the last axes.
DimValues fittingSizes(const Model& model, const Shapes& shapes, const DimValues& pinned, int variant,
                       std::int64_t length = 0);

/// Moves the sizes that are not `pinned` as little as it takes to meet what the graph requires, and as far as
/// that allows, what the branches and loops in it require.
DimValues meetingRequirements(const Model& model, const Shapes& shapes, DimValues dims, const DimValues& pinned);

/// The same for the same seed: floats in [0, 1), ids inside the table that they index, and masks of ones. `dims` must
/// size every symbol.
Datum generateInput(const Model& model, const Shapes& shapes, ValueId input, const DimValues& dims, std::uint64_t seed);

/// "batch=1, seq=16", of the first few.
std::string sizesText(const DimValues& dims);

} // namespace graft
