#pragma once

#include "core/infer/shapes.h"
#include "core/judge/tolerance.h"
#include "core/model/tensor.h"

namespace graft {

// Putting samples together into a batch, and taking them out again.

/// The least size from 3 up that no axis of any value has, so that nothing fits the batch by chance.
std::int64_t unusedSize(const Model& model, const Shapes& shapes);

/// The first `count` samples of `batches`, each of which holds `each` of them along `axis`. They are used again in turn
/// if there are too few. A sequence holds its samples as items.
Datum regrouped(std::span<const Datum> batches, std::size_t axis, std::int64_t each, std::int64_t count);

/// The axis along which `got` holds `count` samples where `single` holds `each`. None if there is no such axis.
std::optional<std::size_t> sampleAxis(const Datum& single, std::int64_t each, const Datum& got, std::int64_t count);

/// The sample at `position` of an inner value, which may hold the batch merged with other axes in any order. Of the
/// ways to take it out, it is one that gives `expected` if any does.
Datum innerSample(const Datum& batch, std::int64_t position, std::int64_t count, const Datum& expected,
                  const Tolerance& tolerance);

} // namespace graft
