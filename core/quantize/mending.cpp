#include "core/quantize/mending.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"
#include "core/quantize/arithmetic/weight_rounding.h"
#include "core/surgery/constants.h"
#include "core/surgery/graph_writer.h"
#include "core/surgery/rewiring.h"
#include "core/tensor/dequantising.h"
#include "core/tensor/floats.h"

#include <onnx/defs/attr_proto_util.h>

#include <numeric>

namespace graft {
namespace {

void feedMended(Transaction& transaction, NodeId id, std::size_t slot, const Tensor& tensor) {
    const Node& node = transaction.model().node(id);
    const ValueId namesake = node.input(slot) ? node.input(slot) : node.output(0);
    const Use input{id, static_cast<std::uint32_t>(slot)};
    feedConstant(transaction, input, tensor, transaction.model().value(namesake).name + "_mended");
}

/// Adding 128 to the codes and to the zero point keeps their difference.
Tensor asUnsigned(const Tensor& signedCodes) {
    std::string bytes(signedCodes.bytes.view());
    for (char& byte : bytes)
        byte = static_cast<char>(byte ^ 0x80);
    return {dtype::uint8, signedCodes.dims, Bytes(std::move(bytes))};
}

Tensor realValuesOf(const Model& model, NodeId dequantizer) {
    const Node& node = model.node(dequantizer);
    const Quantisation how{.axis = node.intAttribute("axis", 1)};
    const std::optional<Tensor> zeroPoint =
        node.input(2) ? std::optional(loadConstant(model, node.input(2))) : std::nullopt;
    return dequantised(loadConstant(model, node.input(0)), how, loadConstant(model, node.input(1)), zeroPoint);
}

/// Gives a DequantizeLinear other codes, with zero points of 0.
void refill(Transaction& transaction, NodeId dequantizer, const Tensor& codes, std::span<const float> scales,
            std::int64_t axis) {
    const Dims dims = scales.size() == 1 ? Dims() : Dims{std::ssize(scales)};
    feedMended(transaction, dequantizer, 0, codes);
    feedMended(transaction, dequantizer, 1, floatsTensor(scales, dims));
    feedMended(transaction, dequantizer, 2, filledTensor(scalarTensor(codes.type, 0), dims));
    if (scales.size() > 1)
        changeNode(transaction, dequantizer,
                   [axis](onnx::NodeProto& node) { putAttribute(node, onnx::MakeAttribute("axis", axis)); });
}

/// Layers that share a DequantizeLinear may need different numbers from it.
NodeId ownDequantizer(Transaction& transaction, NodeId layer, std::size_t slot) {
    const Model& model = transaction.model();
    const ValueId value = model.node(layer).input(slot);
    if (model.uses(value).size() == 1 && model.returnedBy(value).empty())
        return model.producer(value);
    const Node shared = model.node(model.producer(value));
    onnx::NodeProto proto = *shared.proto;
    proto.clear_name();
    const NodeId own = GraphWriter::before(transaction, layer).add(std::move(proto), shared.inputs, {ValueId{}});
    transaction.setInput(layer, slot, model.node(own).output(0));
    return own;
}

void rescaleBias(Transaction& transaction, const QdqLayer& layer) {
    const Model& model = transaction.model();
    const std::vector<float> scales = layer.impliedBiasScales(model);
    if (!layer.bias || scales.empty())
        return;
    const Tensor bias = realValuesOf(model, layer.bias);
    if (scales.size() > 1 && bias.count() != scales.size())
        fail("{} has {} scales for its weight and {} numbers in its bias.", describe(model, layer.node), scales.size(),
             bias.count());
    std::vector<double> codes = numbersIn(bias);
    for (std::size_t index = 0; index < codes.size(); ++index) {
        codes[index] = std::round(codes[index] / scales[index % scales.size()]);
        if (!(std::abs(codes[index]) <= INT32_MAX))
            fail("The bias of {} does not fit int32 at the scale that it must have.", describe(model, layer.node));
    }
    refill(transaction, ownDequantizer(transaction, layer.node, 2), numbersTensor(dtype::int32, codes, bias.dims),
           scales, std::ssize(bias.dims) - 1);
}

void quantizeByOutput(Transaction& transaction, QdqLayer layer) {
    const Tensor weight = realValuesOf(transaction.model(), layer.weight);
    // Swapping two axes is its own way back.
    Dims outputsFirst(weight.dims.size());
    std::ranges::iota(outputsFirst, 0);
    std::swap(outputsFirst.front(), outputsFirst[layer.outputAxis]);
    const Tensor byOutput = transposeTensor(weight, outputsFirst);
    const std::size_t rows = byOutput.dims.front();
    WeightRounder rounder(rows, byOutput.count() / rows, 1, WeightGrid::forIntegerKernels(), nullptr);
    rounder.addRows(floatsIn(byOutput, 0, byOutput.count()), {}, {});
    const RoundedWeight rounded = rounder.finish();
    const Tensor codes{dtype::int8, byOutput.dims, Bytes(std::string(rounded.codes.begin(), rounded.codes.end()))};
    layer.weight = ownDequantizer(transaction, layer.node, 1);
    refill(transaction, layer.weight, transposeTensor(codes, outputsFirst), rounded.scales, layer.outputAxis);
    rescaleBias(transaction, layer);
}

void makeWeightUnsigned(Transaction& transaction, const WeightSlots& slots) {
    const Model& model = transaction.model();
    const Node node = model.node(slots.node);
    const Tensor codes = loadConstant(model, node.input(slots.codes));
    if (codes.type != dtype::int8)
        return;
    const Dims dims = node.is("DequantizeLinear") ? loadConstant(model, node.input(1)).dims : Dims();
    const ValueId given = node.input(slots.zeroPoint);
    const Tensor zeroPoint = given ? loadConstant(model, given) : filledTensor(scalarTensor(dtype::int8, 0), dims);
    feedMended(transaction, slots.node, slots.codes, asUnsigned(codes));
    feedMended(transaction, slots.node, slots.zeroPoint, asUnsigned(zeroPoint));
}

/// After a Relu no code is negative, so the unsigned ones can start at zero. The runtime then drops the Relu.
void makeActivationUnsigned(Transaction& transaction, NodeId quantizer) {
    const Model& model = transaction.model();
    const Node node = model.node(quantizer);
    if (!node.is("QuantizeLinear") || !node.input(0) || !node.output(0) || !model.returnedBy(node.output(0)).empty())
        return;
    std::vector<NodeId> nodes{quantizer};
    for (const Use& use : model.uses(node.output(0)))
        nodes.push_back(use.node);
    const std::optional<Tensor> zeroPoint = smallConstant(model, node.input(2), 1);
    const auto hasThatZeroPoint = [&](NodeId id) {
        const std::optional<Tensor> own = smallConstant(model, model.node(id).input(2), 1);
        return model.node(id).isOneOf("QuantizeLinear DequantizeLinear") && own &&
               own->bytes.view() == zeroPoint->bytes.view();
    };
    if (!zeroPoint || zeroPoint->type != dtype::int8 || zeroPoint->count() != 1 ||
        !std::ranges::all_of(nodes, hasThatZeroPoint))
        return;
    const NodeId maker = model.producer(node.input(0));
    const bool startsAtZero = maker && model.node(maker).is("Relu") && zeroPoint->numberAt(0) == 0;
    const Tensor newZeroPoint =
        startsAtZero ? Tensor{dtype::uint8, zeroPoint->dims, zeroPoint->bytes} : asUnsigned(*zeroPoint);
    changeNode(transaction, quantizer, [](onnx::NodeProto& proto) { eraseAttribute(proto, "output_dtype"); });
    for (const NodeId id : nodes)
        feedMended(transaction, id, 2, newZeroPoint);
}

std::vector<NodeId> allNodes(const Model& model) {
    std::vector<NodeId> nodes;
    for (const GraphId graph : model.graphs())
        nodes.append_range(model.nodes(graph));
    return nodes;
}

/// The check reads only the start of each weight, so the fix takes all of them.
void makeAllWeightsUnsigned(Rewrite& work) {
    const Model& model = work.model;
    for (const NodeId id : allNodes(model)) {
        work.progress.check();
        if (!model.has(id))
            continue;
        const std::optional<WeightSlots> slots = integerWeightOf(model, id);
        if (!slots)
            continue;
        if (QdqLayer::at(model, id) || elementTypeOf(work.shapes().type(model.node(id).input(0))) == dtype::uint8)
            makeWeightUnsigned(work.transaction, *slots);
    }
}

} // namespace

void mendQuantization(Rewrite& work, QuantizationFault fault) {
    const Model& model = work.model;
    const std::vector<NodeId> faulty = nodesWithFault(model, work.shapes(), fault);
    if (faulty.empty())
        return work.note("No node has that fault.");
    const bool makesKernels = fault == QuantizationFault::Saturation || fault == QuantizationFault::SignedActivations;
    for (const QuantizationFault first : {QuantizationFault::WeightAxes, QuantizationFault::BiasScales})
        if (makesKernels && !nodesWithFault(model, work.shapes(), first, 1).empty())
            fail("This would fuse layers that then compute wrong numbers. Apply \"mend-quantized {}\" first.",
                 quantizationFaultNames.at(std::to_underlying(first)));
    // A kernel takes unsigned weights only with unsigned activations, and an Add only two of one kind. So all change.
    if (makesKernels)
        for (const NodeId id : allNodes(model))
            if (model.has(id) && model.node(id).input(0) && !isConstant(model, model.node(id).input(0)))
                makeActivationUnsigned(work.transaction, id);
    if (fault == QuantizationFault::Saturation)
        makeAllWeightsUnsigned(work);
    for (const NodeId id : faulty) {
        work.progress.check();
        const std::optional<QdqLayer> layer = QdqLayer::at(model, id);
        if (layer && fault == QuantizationFault::WeightAxes)
            quantizeByOutput(work.transaction, *layer);
        else if (layer && fault == QuantizationFault::BiasScales)
            rescaleBias(work.transaction, *layer);
    }
    work.note("Mended {}.", counted(faulty.size(), "node"));
    if (fault == QuantizationFault::Saturation)
        work.note("Without VNNI, uint8 weights are slower. Quantizing the float model anew gives exact kernels at full "
                  "speed.");
}

} // namespace graft
