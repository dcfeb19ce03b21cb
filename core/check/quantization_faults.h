#pragma once

#include "core/check/problems.h"

namespace graft {

/// What can be wrong with a quantized model that loads and runs all the same.
enum class QuantizationFault : std::uint8_t { WeightAxes, BiasScales, Saturation, SignedActivations };
constexpr std::array<std::string_view, 4> quantizationFaultNames{"weight-axes", "bias-scales", "saturation",
                                                                 "signed-activations"};

/// Without VNNI, an x86 CPU adds two products of a uint8 and a weight in 16 bits. Up to 64 that cannot overflow.
constexpr int largestSafeWeightCode = 64;

/// A Conv, MatMul or Gemm whose input and weight each come from a DequantizeLinear. A runtime fuses them.
struct QdqLayer {
    NodeId node;
    /// The DequantizeLinear nodes. That of the bias may be absent.
    NodeId input;
    NodeId weight;
    NodeId bias;
    /// Of the weight.
    std::int64_t outputAxis = 0;

    static std::optional<QdqLayer> at(const Model& model, NodeId id);
    /// The input's scale times each of the weight's, which the fused kernel takes for the bias's. Empty if unknown.
    std::vector<float> impliedBiasScales(const Model& model) const;
};

/// The places of the weight and of its zero point among the inputs of a node.
struct WeightSlots {
    NodeId node;
    std::size_t codes = 0;
    std::size_t zeroPoint = 0;
};
/// For a QDQ layer, or an op such as QLinearConv or MatMulInteger.
std::optional<WeightSlots> integerWeightOf(const Model& model, NodeId id);

/// The fixed scales of a QuantizeLinear or a DequantizeLinear. Empty if they are not, or are for blocks.
std::vector<float> fixedScalesOf(const Model& model, NodeId id);

/// The layers that have the fault, or for signed activations the QuantizeLinear nodes. Of a weight it reads only the
/// start, and it stops after `most`.
std::vector<NodeId> nodesWithFault(const Model& model, const Shapes& shapes, QuantizationFault fault,
                                   std::size_t most = SIZE_MAX);

/// One warning for each kind of fault, with its fix.
void checkQuantization(const Model& model, const Shapes& shapes, Problems& problems);

} // namespace graft
