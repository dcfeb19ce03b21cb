#include "core/verify/batch_samples.h"

#include "core/judge/discrepancy.h"
#include "core/model/type_text.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Reads `axis` as three axes, of `outer` blocks, `count` samples and the rest, and takes one of the samples.
Tensor sampleIn(const Tensor& batch, std::size_t axis, std::int64_t outer, std::int64_t count, std::int64_t position) {
    Dims dims = batch.dims;
    dims[axis] /= count;
    Tensor split = batch;
    split.dims[axis] = dims[axis] / outer;
    split.dims.insert_range(split.dims.begin() + static_cast<std::ptrdiff_t>(axis), Dims{outer, count});
    Tensor sample = tensorAt(split, axis + 1, position);
    sample.dims = std::move(dims);
    return sample;
}

} // namespace

std::int64_t unusedSize(const Model& model, const Shapes& shapes) {
    constexpr std::int64_t largestTried = 17;
    std::set<std::int64_t> used;
    for (const ValueId id : model.values())
        if (const onnx::TensorShapeProto* shape = shapeOf(shapes.type(id)))
            for (const onnx::TensorShapeProto::Dimension& dim : shape->dim())
                used.insert(dim.dim_value());
    std::int64_t size = 3;
    while (used.contains(size) && size < largestTried)
        ++size;
    return size;
}

Datum regrouped(std::span<const Datum> batches, std::size_t axis, std::int64_t each, std::int64_t count) {
    Datum result{.kind = batches.front().kind};
    std::vector<Tensor> samples;
    for (std::int64_t position = 0; position < count; ++position) {
        const Datum& batch = batches[static_cast<std::size_t>(position / each) % batches.size()];
        const std::int64_t itemsOfSample = std::ssize(batch.items) / each;
        if (batch.kind == Datum::Kind::Tensor)
            samples.push_back(sampleIn(batch.tensor, axis, 1, each, position % each));
        else
            result.items.append_range(std::span(batch.items).subspan(position % each * itemsOfSample, itemsOfSample));
    }
    if (!samples.empty())
        result.tensor = concatenateTensors(samples, axis);
    return result;
}

std::optional<std::size_t> sampleAxis(const Datum& single, std::int64_t each, const Datum& got, std::int64_t count) {
    const auto holdsSamples = [&](std::int64_t old, std::int64_t size) {
        return old % each == 0 && old / each * count == size;
    };
    if (single.kind == Datum::Kind::Sequence)
        return holdsSamples(std::ssize(single.items), std::ssize(got.items)) ? std::optional<std::size_t>(0)
                                                                             : std::nullopt;
    const Dims& dims = single.tensor.dims;
    if (dims.size() != got.tensor.dims.size())
        return std::nullopt;
    const auto [old, size] = std::ranges::mismatch(dims, got.tensor.dims);
    if (old == dims.end() || !holdsSamples(*old, *size))
        return std::nullopt;
    return old - dims.begin();
}

Datum innerSample(const Datum& batch, std::int64_t position, std::int64_t count, const Datum& expected,
                  const Tolerance& tolerance) {
    const std::optional<std::size_t> axis = sampleAxis(expected, 1, batch, count);
    if (!axis || batch.kind != Datum::Kind::Tensor)
        return batch;
    const std::int64_t size = expected.tensor.dims[*axis];
    for (std::int64_t outer = size; outer > 1; --outer) {
        if (size % outer != 0)
            continue;
        Datum sample{.tensor = sampleIn(batch.tensor, *axis, outer, count, position)};
        if (!discrepancyOf(expected, sample, tolerance).isBeyondTolerance)
            return sample;
    }
    return {.tensor = sampleIn(batch.tensor, *axis, 1, count, position)};
}

} // namespace graft
