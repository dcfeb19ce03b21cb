#include "core/quantize/stored_weight.h"

#include "core/model/tensor_proto.h"
#include "core/quantize/arithmetic/block_packing.h"
#include "core/surgery/constants.h"
#include "core/tensor/floats.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

bool isInBlocks(Form form) {
    return form == Form::FourBitBlocks || form == Form::EightBitBlocks;
}

WeightGrid gridOf(Form form) {
    if (form == Form::FourBitBlocks)
        return WeightGrid::fourBits(weightBlockSize);
    if (form == Form::EightBitBlocks)
        return WeightGrid::eightBits(weightBlockSize);
    return form == Form::WeightOnly ? WeightGrid::eightBits() : WeightGrid::forIntegerKernels();
}

/// An integer bias has the scale of the input times that of its row. A row of tiny weights must not make it overflow.
std::vector<float> scalesThatHoldBias(const Model& model, const Layer& layer, float inputScale) {
    constexpr float largestBiasCode = 1 << 26;
    std::vector<float> scales = biasOf(model, layer);
    scales.resize(layer.rows);
    for (float& scale : scales)
        scale = std::abs(scale) / (inputScale * largestBiasCode);
    return scales;
}

Tensor inTypeOf(const Layer& layer, const Tensor& floats) {
    std::size_t clamped = 0;
    return layer.type == dtype::float32 ? floats : castTensor(floats, layer.type, clamped);
}

Tensor bytesTensor(std::span<const std::int8_t> codes, Dims dims) {
    return {dtype::int8, std::move(dims),
            Bytes(std::string(reinterpret_cast<const char*>(codes.data()), codes.size()))};
}

} // namespace

std::vector<float> biasOf(const Model& model, const Layer& layer) {
    const ValueId bias = model.node(layer.node).input(2);
    if (!bias)
        return std::vector<float>(layer.rows);
    const std::optional<Tensor> tensor = smallConstant(model, bias, layer.rows);
    if (!tensor || tensor->dims.empty() || std::cmp_not_equal(tensor->dims.back(), layer.rows))
        return {};
    return floatsIn(*tensor, 0, layer.rows);
}

RoundedWeight roundWeight(const Model& model, const Layer& layer, Form form, const RoundingHints& hints,
                          const Progress& progress) {
    const WeightGrid grid = gridOf(form);
    std::vector<float> minScales;
    if (form == Form::Static)
        minScales = scalesThatHoldBias(model, layer, hints.inputScale);
    if (hints.hasOneScale) {
        float shared = std::ranges::max(minScales);
        forEachPieceOfRows(model, layer, [&](std::span<const float> weights) {
            for (const float weight : weights)
                shared = std::max(shared, std::abs(weight) / static_cast<float>(grid.highest));
        });
        std::ranges::fill(minScales, shared);
    }
    WeightRounder rounder(layer.rows, layer.columns, layer.groups, grid, hints.moments);
    forEachPieceOfRows(model, layer,
                       [&](std::span<const float> weights) { rounder.addRows(weights, minScales, progress); });
    return rounder.finish();
}

StoredWeight storeWeight(Model& model, const Layer& layer, Form form, const RoundedWeight& rounded) {
    const onnx::TensorProto original = *storedTensor(model, layer.weight);
    Transaction transaction(model);
    const auto store = [&](const Tensor& tensor) { return share(storeTensor(transaction, tensor, &original)); };
    const auto rows = static_cast<std::int64_t>(layer.rows);
    const auto columns = static_cast<std::int64_t>(layer.columns);
    StoredWeight stored{.relativeNoise = rounded.signal > 0 ? rounded.noise / rounded.signal : 0};

    Dims scaleDims{rows};
    if (isInBlocks(form)) {
        const int bits = form == Form::FourBitBlocks ? 4 : 8;
        stored.codes = store(packedCodes(rounded, gridOf(form), bits));
        if (form == Form::FourBitBlocks)
            stored.zeroPoints = store(packedZeroPoints(rounded, gridOf(form), bits));
        scaleDims.push_back(std::ssize(rounded.scales) / rows);
    } else if (form == Form::Dynamic || layer.isTakenByColumn) {
        stored.codes = store(bytesTensor(transposed<std::int8_t>(rounded.codes, layer.rows), {columns, rows}));
    } else {
        const Dims dims = layer.kind == Layer::Kind::Convolution ? dimsOf(original) : Dims{rows, columns};
        stored.codes = store(bytesTensor(rounded.codes, dims));
        // A Mul applies these scales, so they must lie along the first axis.
        if (form == Form::WeightOnly)
            scaleDims.resize(dims.size(), 1);
    }
    stored.scales = store(inTypeOf(layer, floatsTensor(rounded.scales, scaleDims)));
    if (form == Form::Static || (form == Form::WeightOnly && layer.kind == Layer::Kind::Convolution)) {
        stored.rowScales = rounded.scales;
        stored.biasShifts = rounded.biasShifts;
    }
    transaction.commit();
    return stored;
}

} // namespace graft
