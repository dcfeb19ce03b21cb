#include "core/tensor/dequantising.h"

#include "core/tensor/numbers.h"
#include "core/tensor/tensor_math.h"

namespace graft {
namespace {

/// Scale and zero point follow each other among the inputs of all these ops.
Quantisation fromSlot(const Node& node, std::size_t scaleSlot, std::int64_t axis) {
    return {node.input(scaleSlot), node.input(scaleSlot + 1), axis, node.intAttribute("block_size", 0)};
}

std::optional<Quantisation> asInput(const Node& node, std::size_t slot) {
    const std::string& op = node.opType();
    if (op == "DequantizeLinear" && slot == 0)
        return fromSlot(node, 1, node.intAttribute("axis", 1));
    const bool isOperand = slot == 0 || slot == 3;
    if (op == "QLinearConv" && isOperand)
        return fromSlot(node, slot + 1, 0);
    if ((op == "QLinearMatMul" || op == "QLinearAdd" || op == "QLinearMul") && isOperand)
        return fromSlot(node, slot + 1, slot == 0 ? -2 : -1);
    if (op == "GatherBlockQuantized" && slot == 0)
        return Quantisation{node.input(2), node.input(3), node.intAttribute("quantize_axis", 1),
                            node.intAttribute("block_size", 128)};
    if (op != "MatMulNBits" || slot != 1)
        return std::nullopt;
    Quantisation packed = fromSlot(node, 2, 1);
    packed.packedBits = static_cast<int>(std::clamp<std::int64_t>(node.intAttribute("bits", 4), 1, 8));
    packed.packedLength = node.intAttribute("K", 0);
    return packed;
}

std::optional<Quantisation> asOutput(const Node& node) {
    const std::string& op = node.opType();
    if (op == "QuantizeLinear")
        return fromSlot(node, 1, node.intAttribute("axis", 1));
    if (op == "QLinearConv" || op == "QLinearMatMul" || op == "QLinearAdd" || op == "QLinearMul")
        return fromSlot(node, 6, 1);
    if (op == "DynamicQuantizeLinear" && node.outputs.size() == 3)
        return Quantisation{node.outputs[1], node.outputs[2]};
    return std::nullopt;
}

/// Bytes as rows of `length` numbers of so many bits. A row may be padded.
Tensor unpacked(const Tensor& bytes, int bits, std::int64_t rows, std::int64_t length) {
    const ElementType* type = findElementType(formatted("uint{}", bits));
    const auto count = static_cast<std::int64_t>(bytes.count()) * 8 / bits;
    if (!type || bytes.type != dtype::uint8 || rows <= 0 || length < 0 || count / rows < length)
        fail("The packed data does not fit the node's bits and K.");
    return stridedTensor({type->number, {count}, bytes.bytes}, 0, {rows, length}, {count / rows, 1});
}

Tensor unpackedReals(const Tensor& tensor, const Quantisation& how, const Tensor& scale,
                     const std::optional<Tensor>& zeroPoint, const Progress& progress) {
    const std::int64_t rows = tensor.dims.empty() ? 0 : tensor.dims.front();
    const Tensor numbers = unpacked(tensor, how.packedBits, rows, how.packedLength);
    // With no zero point, it is the middle of the range.
    Tensor zeros = zeroPoint.value_or(scalarTensor(dtype::float32, 1 << (how.packedBits - 1)));
    if (zeros.type == dtype::uint8)
        zeros = unpacked(zeros, how.packedBits, rows, static_cast<std::int64_t>(scale.count()) / rows);
    return dequantised(numbers, {.blockSize = how.blockSize}, scale, zeros, progress);
}

} // namespace

std::optional<Quantisation> quantisationOf(const Model& model, ValueId id) {
    std::optional<Quantisation> found;
    for (const Use& use : model.uses(id))
        found = found ? found : asInput(model.node(use.node), use.slot);
    if (const NodeId producer = model.producer(id); !found && producer && model.node(producer).outputs.front() == id)
        found = asOutput(model.node(producer));
    return found && found->scale ? found : std::nullopt;
}

Tensor dequantised(const Tensor& tensor, const Quantisation& how, const Tensor& scale,
                   const std::optional<Tensor>& zeroPoint, const Progress& progress) {
    if (how.packedBits > 0)
        return unpackedReals(tensor, how, scale, zeroPoint, progress);
    if (!elementType(tensor.type).isReal() || !elementType(scale.type).isReal() ||
        (zeroPoint && !elementType(zeroPoint->type).isReal()))
        fail("The value, its scale and its zero point must be numbers.");
    const std::vector<double> scales = numbersIn(scale);
    const std::vector<double> zeros = zeroPoint ? numbersIn(*zeroPoint) : std::vector{0.0};
    const auto axis = static_cast<std::size_t>(how.axis < 0 ? how.axis + std::ssize(tensor.dims) : how.axis);
    const bool hasAxis = scales.size() != 1 && axis < tensor.dims.size();
    const auto length = static_cast<std::size_t>(hasAxis ? tensor.dims[axis] : 1);
    const auto inner = static_cast<std::size_t>(hasAxis ? stridesOf(tensor.dims)[axis] : 1);
    const auto block = static_cast<std::size_t>(hasAxis ? std::max<std::int64_t>(how.blockSize, 0) : 0);
    const std::size_t blocks = block > 0 ? (length + block - 1) / block : 0;
    if (tensor.count() > 0 && (scales.size() != (block > 0 ? tensor.count() / length * blocks : length) ||
                               (zeros.size() != 1 && zeros.size() != scales.size())))
        fail("The scale, {}, or the zero point does not fit the shape {}.", dimsText(scale.dims),
             dimsText(tensor.dims));

    std::string bytes(tensor.count() * sizeof(float), '\0');
    auto* reals = reinterpret_cast<float*>(bytes.data());
    const auto convert = [&](std::size_t first, std::span<const double> piece) {
        for (std::size_t i = first; i < first + piece.size(); ++i) {
            const std::size_t along = hasAxis ? i / inner % length : 0;
            const std::size_t at =
                block > 0 ? (i / inner / length * blocks + along / block) * inner + i % inner : along;
            reals[i] = static_cast<float>((piece[i - first] - zeros[zeros.size() == 1 ? 0 : at]) * scales[at]);
        }
    };
    forEachPiece(tensor, convert, progress);
    return {dtype::float32, tensor.dims, Bytes(std::move(bytes))};
}

} // namespace graft
