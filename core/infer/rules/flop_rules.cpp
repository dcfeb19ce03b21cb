// The work of one node. A multiply-add counts 2, any other operation on an element 1, and moving data nothing.

#include "core/infer/rules/einsum.h"
#include "core/model/type_text.h"
#include "core/ops/op_kind.h"

namespace graft {
namespace {

/// Each is given the number of elements of the first output.
using Rule = Formula (*)(const SymbolicNode&, const Formula&);

/// The product of an input's dimensions from `first` on, or the one at `first` if that counts from the end.
Formula extent(const SymbolicNode& node, std::size_t slot, std::int64_t first = 0) {
    const std::optional<Formulas> shape = node.shape(slot);
    if (!shape || std::ssize(*shape) < std::abs(first))
        return {};
    return first < 0 ? *(shape->end() + first) : productOf(std::span(*shape).subspan(static_cast<std::size_t>(first)));
}

Formula convolution(const SymbolicNode& node, const Formula& outputs) {
    const bool quantised = node.op() == "QLinearConv";
    std::size_t biasSlot = 2;
    if (quantised)
        biasSlot = 8;
    else if (node.op() == "DeformConv")
        biasSlot = 3;
    const bool hasBias = node.op() != "ConvInteger" && node.has(biasSlot);
    const Formula places = node.op() == "ConvTranspose" ? extent(node, 0) : outputs;
    return 2 * places * extent(node, quantised ? 3 : 1, 1) + (hasBias ? outputs : 0);
}

Formula gemm(const SymbolicNode& node, const Formula& outputs) {
    return 2 * outputs * extent(node, 0, node.integer("transA", 0) != 0 ? -2 : -1) + (node.has(2) ? outputs : 0);
}

/// As a plain loop over every index.
Formula einsum(const SymbolicNode& node, const Formula&) {
    const std::optional<EinsumSizes> sizes = einsumSizes(node);
    if (!sizes)
        return {};
    return productOf(sizes->elided) * productOf(sizes->letters | std::views::values | std::ranges::to<Formulas>()) *
           (node.inputCount() > 1 ? 2 : 1);
}

Formula recurrent(const SymbolicNode& node, const Formula&) {
    return 2 * extent(node, 0, -3) * extent(node, 0, -2) * (extent(node, 1) + extent(node, 2));
}

/// The two matrix products.
Formula attention(const SymbolicNode& node, const Formula& outputs) {
    return 2 * (extent(node, 0) + outputs) * (extent(node, 1, -2) + (node.has(4) ? extent(node, 4, -2) : 0));
}

} // namespace

Formula countFlops(const SymbolicNode& node, const Facts& outputs) {
    static const auto rules = rulesByOp<Rule>(
        {{"Conv ConvInteger ConvTranspose QLinearConv DeformConv", convolution},
         {"MatMul MatMulInteger QLinearMatMul",
          [](const SymbolicNode& n, const Formula& out) { return 2 * out * extent(n, 0, -1); }},
         {"Gemm", gemm},
         {"Einsum", einsum},
         {"LSTM GRU RNN", recurrent},
         {"Attention", attention},
         {"MaxPool AveragePool LpPool",
          [](const SymbolicNode& n, const Formula& out) {
              return out * productOf(formulasOf(n.integers("kernel_shape")));
          }},
         {"BatchNormalization QuantizeLinear DequantizeLinear Scaler",
          [](const SymbolicNode&, const Formula& out) { return 2 * out; }},
         {"Softmax LogSoftmax RotaryEmbedding", [](const SymbolicNode&, const Formula& out) { return 3 * out; }},
         {"Resize Upsample GridSample RoiAlign", [](const SymbolicNode&, const Formula& out) { return out; }},
         {"Dropout If Loop Scan SequenceMap ZipMap Optional OptionalGetElement OptionalHasElement",
          [](const SymbolicNode&, const Formula&) { return Formula(0); }},
         {"DFT STFT Det NonMaxSuppression", [](const SymbolicNode&, const Formula&) { return Formula(); }}});
    const onnx::TensorShapeProto* shape = !outputs.empty() && outputs[0] ? shapeOf(&outputs[0]->type) : nullptr;
    Formula count = shape ? productOf(readDims(*shape)) : Formula();
    if (const auto rule = rules.find(node.op()); rule != rules.end())
        return rule->second(node, count);
    switch (opKind(node.op())) {
    case OpKind::Shape:
    case OpKind::Data:
        return 0;
    case OpKind::Normalisation:
        return 5 * count;
    case OpKind::Pooling:
        return extent(node, 0);
    case OpKind::Layer:
    case OpKind::Other:
        return {};
    default:
        return count;
    }
}

} // namespace graft
