#include "core/check/quantization_faults.h"

#include "core/base/text.h"
#include "core/check/checks.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"
#include "core/surgery/constants.h"
#include "core/tensor/floats.h"
#include "core/tensor/stored_data.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

NodeId dequantizerOf(const Model& model, ValueId id) {
    const NodeId maker = id ? model.producer(id) : NodeId{};
    return maker && model.node(maker).is("DequantizeLinear") ? maker : NodeId{};
}

const onnx::TensorProto* soundConstant(const Model& model, ValueId id) {
    const onnx::TensorProto* stored = id && isFixed(model, id) ? storedTensor(model, id) : nullptr;
    return stored && dataProblem(model, *stored).empty() ? stored : nullptr;
}

bool hasWrongAxis(const Model& model, const QdqLayer& layer) {
    const Node& weight = model.node(layer.weight);
    const std::int64_t axis = weight.intAttribute("axis", 1);
    const int rank = storedTensor(model, weight.input(0))->dims_size();
    return fixedScalesOf(model, layer.weight).size() > 1 && (axis < 0 ? axis + rank : axis) != layer.outputAxis;
}

bool hasWrongBiasScale(const Model& model, const QdqLayer& layer) {
    constexpr float tolerance = 0.01F;
    if (!layer.bias || hasWrongAxis(model, layer))
        return false;
    const std::vector<float> implied = layer.impliedBiasScales(model);
    const std::vector<float> stated = fixedScalesOf(model, layer.bias);
    if (implied.empty() || stated.empty())
        return false;
    for (std::size_t index = 0; index < std::max(implied.size(), stated.size()); ++index) {
        const float wanted = implied[index % implied.size()];
        if (std::abs(stated[index % stated.size()] - wanted) > tolerance * std::abs(wanted))
            return true;
    }
    return false;
}

bool canSaturate(const Model& model, const Shapes& shapes, NodeId id) {
    constexpr std::size_t numbersRead = 1 << 14;
    const std::optional<WeightSlots> slots = integerWeightOf(model, id);
    // The runtime makes signed activations unsigned only between a QuantizeLinear and a DequantizeLinear.
    if (!slots || (slots->node == id && elementTypeOf(shapes.type(model.node(id).input(0))) != dtype::uint8))
        return false;
    if (const std::optional<QdqLayer> layer = QdqLayer::at(model, id);
        layer && elementType(elementTypeOf(shapes.type(model.node(layer->input).input(0)))).bits != 8)
        return false;
    const ValueId codes = model.node(slots->node).input(slots->codes);
    if (storedTensor(model, codes)->data_type() != dtype::int8)
        return false;
    const Tensor start = loadStoredStart(model, codes, numbersRead);
    return std::ranges::any_of(floatsIn(start, 0, start.count()),
                               [](float code) { return std::abs(code) > largestSafeWeightCode; });
}

bool isSignedAndUnfused(const Model& model, NodeId id) {
    const Node& node = model.node(id);
    const std::optional<Tensor> zeroPoint =
        node.is("QuantizeLinear") ? smallConstant(model, node.input(2), 1) : std::nullopt;
    if (!zeroPoint || zeroPoint->type != dtype::int8 || zeroPoint->count() != 1 || !node.input(0) || !node.output(0) ||
        isConstant(model, node.input(0)) || !model.returnedBy(node.output(0)).empty())
        return false;
    std::size_t readers = 0;
    for (const Use& use : model.uses(node.output(0))) {
        const Node& user = model.node(use.node);
        if (!user.is("DequantizeLinear") || !user.output(0))
            return false;
        readers += model.uses(user.output(0)).size();
    }
    const NodeId maker = model.producer(node.input(0));
    return readers > 1 || (maker && model.node(maker).is("Relu") && zeroPoint->numberAt(0) == 0);
}

/// TensorRT wants signed activations, and takes no integer bias. So a model with one is meant for something else.
bool hasIntegerBias(const Model& model) {
    return std::ranges::any_of(model.nodes(model.main()), [&model](NodeId id) {
        const std::optional<QdqLayer> layer = QdqLayer::at(model, id);
        return layer && layer->bias;
    });
}

bool hasFault(const Model& model, const Shapes& shapes, NodeId id, QuantizationFault fault) {
    if (fault == QuantizationFault::Saturation)
        return canSaturate(model, shapes, id);
    if (fault == QuantizationFault::SignedActivations)
        return isSignedAndUnfused(model, id);
    const std::optional<QdqLayer> layer = QdqLayer::at(model, id);
    return layer &&
           (fault == QuantizationFault::WeightAxes ? hasWrongAxis(model, *layer) : hasWrongBiasScale(model, *layer));
}

bool holdsQuantizedOps(const Model& model) {
    for (const GraphId graph : model.graphs())
        for (const NodeId id : model.nodes(graph))
            if (const std::string& op = model.node(id).opType(); op.contains("Linear") || op.ends_with("Integer"))
                return true;
    return false;
}

} // namespace

std::vector<float> fixedScalesOf(const Model& model, NodeId id) {
    constexpr std::size_t mostChannels = 1 << 18;
    const Node& node = model.node(id);
    const std::optional<Tensor> scales =
        node.intAttribute("block_size", 0) == 0 ? smallConstant(model, node.input(1), mostChannels) : std::nullopt;
    if (!scales || scales->type != dtype::float32)
        return {};
    return floatsIn(*scales, 0, scales->count());
}

std::optional<QdqLayer> QdqLayer::at(const Model& model, NodeId id) {
    const Node& node = model.node(id);
    if (!node.isOneOf("Conv MatMul Gemm"))
        return std::nullopt;
    QdqLayer layer{id, dequantizerOf(model, node.input(0)), dequantizerOf(model, node.input(1)),
                   dequantizerOf(model, node.input(2))};
    const onnx::TensorProto* codes = layer.weight ? soundConstant(model, model.node(layer.weight).input(0)) : nullptr;
    if (!layer.input || !codes || codes->dims_size() < 2 || elementType(codes->data_type()).bits != 8)
        return std::nullopt;
    const onnx::TensorProto* bias = layer.bias ? soundConstant(model, model.node(layer.bias).input(0)) : nullptr;
    if (!bias || bias->data_type() != dtype::int32)
        layer.bias = {};
    if (!node.is("Conv") && node.intAttribute("transB", 0) == 0)
        layer.outputAxis = codes->dims_size() - 1;
    return layer;
}

std::vector<float> QdqLayer::impliedBiasScales(const Model& model) const {
    const std::vector<float> inputScales = fixedScalesOf(model, input);
    if (inputScales.size() != 1 || model.node(node).floatAttribute("alpha", 1) != 1 ||
        model.node(node).floatAttribute("beta", 1) != 1)
        return {};
    std::vector<float> scales = fixedScalesOf(model, weight);
    for (float& scale : scales)
        scale *= inputScales.front();
    return scales;
}

std::optional<WeightSlots> integerWeightOf(const Model& model, NodeId id) {
    const Node& node = model.node(id);
    WeightSlots slots;
    if (const std::optional<QdqLayer> layer = QdqLayer::at(model, id))
        slots = {layer->weight, 0, 2};
    else if (node.isOneOf("QLinearConv QLinearMatMul"))
        slots = {id, 3, 5};
    else if (node.isOneOf("ConvInteger MatMulInteger"))
        slots = {id, 1, 3};
    if (!slots.node || !soundConstant(model, model.node(slots.node).input(slots.codes)))
        return std::nullopt;
    return slots;
}

std::vector<NodeId> nodesWithFault(const Model& model, const Shapes& shapes, QuantizationFault fault,
                                   std::size_t most) {
    std::vector<NodeId> found;
    for (const GraphId graph : model.graphs())
        for (const NodeId id : model.nodes(graph))
            if (found.size() < most && hasFault(model, shapes, id, fault))
                found.push_back(id);
    return found;
}

void checkQuantization(const Model& model, const Shapes& shapes, Problems& problems) {
    if (!holdsQuantizedOps(model))
        return;
    const auto check = [&](QuantizationFault fault, std::string_view message, const std::string& fix) {
        const std::vector<NodeId> nodes =
            nodesWithFault(model, shapes, fault, fault == QuantizationFault::Saturation ? 1 : SIZE_MAX);
        if (nodes.empty())
            return;
        const std::string others =
            nodes.size() > 1 ? formatted(" The same holds for {}.", counted(nodes.size() - 1, "other node")) : "";
        const Words words{"mend-quantized", std::string(quantizationFaultNames.at(std::to_underlying(fault)))};
        problems.push_back(
            {Problem::Severity::Warning, nodes.front(), {}, std::string(message) + others, plainFix(fix, words)});
    };
    check(QuantizationFault::WeightAxes,
          "Its weight has scales along another axis than that of its outputs. ONNX Runtime fuses it all the same, and "
          "then computes wrong numbers.",
          "Quantize the weights by output");
    check(
        QuantizationFault::BiasScales,
        "The scale of its bias is not that of its input times that of its weight. ONNX Runtime fuses it all the same, "
        "and then computes wrong numbers.",
        "Rescale the biases");
    check(
        QuantizationFault::Saturation,
        "It has int8 weights beyond ±64, so its sums can overflow on x86 CPUs without VNNI, and the model gives other "
        "answers there.",
        "Store the weights as uint8");
    if (hasIntegerBias(model))
        check(QuantizationFault::SignedActivations,
              "Its int8 result has several users, or follows a Relu, so ONNX Runtime's CPU provider leaves the layers "
              "around it in float.",
              "Make the activations uint8");
}

} // namespace graft
