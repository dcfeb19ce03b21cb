// Idioms of several layers, which are shown as one box and have no op in ONNX.

#include "core/idioms/recognizers.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

/// A layer that multiplies by a weight, with the Add of its bias if it has one.
struct LinearLayer {
    ValueId input;
    ValueId output;
};

bool isLinearNode(const IdiomMatcher& matcher, const Node& node) {
    if (node.opType() == "MatMulNBits")
        return true;
    return node.isOneOf("MatMul Gemm") && !matcher.isFromData(node.input(1));
}

/// The layer whose result is `output`. Its input is absent if there is none.
LinearLayer layerMaking(const IdiomMatcher& matcher, ValueId output) {
    ValueId product = output;
    if (const Node* sum = matcher.maker(output, "Add")) {
        if (matcher.isFromData(sum->input(0)) == matcher.isFromData(sum->input(1)))
            return {};
        product = sum->input(matcher.isFromData(sum->input(0)) ? 0 : 1);
    }
    const NodeId producer = product ? matcher.model().producer(matcher.source(product)) : NodeId{};
    if (!producer || !isLinearNode(matcher, matcher.model().node(producer)))
        return {};
    return {matcher.source(matcher.model().node(producer).input(0)), output};
}

/// The layer that alone takes `input`. Its output is absent if there is none.
LinearLayer layerTaking(const IdiomMatcher& matcher, ValueId input) {
    const std::span<const Use> uses = matcher.model().uses(input);
    if (uses.size() != 1)
        return {};
    const Node& node = matcher.model().node(uses.front().node);
    if (node.graph != matcher.graph() || !isLinearNode(matcher, node))
        return {};
    const Node* sum = matcher.soleUser(node.output(0), "Add");
    const bool hasBias = sum && !matcher.isFromData(matcher.otherInput(*sum, node.output(0)));
    return {input, hasBias ? sum->output(0) : node.output(0)};
}

} // namespace

/// `down(activation(gate(x)) * up(x))`.
std::optional<Idiom> recognizeGatedMlp(const IdiomMatcher& matcher, NodeId anchor) {
    const Node& anchorNode = matcher.model().node(anchor);
    ValueId gateOutput = anchorNode.input(0);
    ValueId activated = anchorNode.output(0);
    std::string_view activationName = anchorNode.opType();
    if (!matcher.soleUser(activated, "Add Sub Mul"))
        return std::nullopt;
    if (const std::optional<Idiom> activation = recognizeActivation(matcher, anchor)) {
        gateOutput = std::get<ActivationParts>(activation->parts).input;
        activated = activation->output;
        activationName = lookOf(activation->kind).title;
    }

    const Node* gating = matcher.soleUser(activated, "Mul");
    if (!gating)
        return std::nullopt;
    const LinearLayer gate = layerMaking(matcher, gateOutput);
    const LinearLayer up = layerMaking(matcher, matcher.otherInput(*gating, activated));
    const LinearLayer down = layerTaking(matcher, gating->output(0));
    if (!gate.input || gate.input != up.input || !down.output)
        return std::nullopt;

    const auto width = [&matcher](ValueId value) { return sizeLabel(sizeFromEnd(matcher.dims(value), 1)); };
    std::string details =
        formatted("{} → {} → {}, {}", width(gate.input), width(down.input), width(down.output), activationName);
    return matcher.withNodes(
        {.kind = IdiomKind::GatedMlp, .output = down.output, .anchor = anchor, .details = std::move(details)},
        {gate.input});
}

/// `x * sigmoid(layer(activation(layer(mean(x)))))`.
std::optional<Idiom> recognizeSqueezeExcite(const IdiomMatcher& matcher, NodeId anchor) {
    constexpr int maxSteps = 10;
    const Node& gate = matcher.model().node(anchor);
    ValueId weights = gate.output(0);
    if (const Node* reshape = matcher.soleUser(weights, "Reshape"))
        weights = reshape->output(0);
    const Node* scaling = matcher.soleUser(weights, "Mul");
    if (!scaling)
        return std::nullopt;
    const ValueId input = matcher.otherInput(*scaling, weights);

    std::vector<const Node*> layers;
    ValueId value = gate.input(0);
    for (int step = 0; step < maxSteps; ++step) {
        const Node* node = matcher.maker(value, "GlobalAveragePool ReduceMean Conv Gemm MatMul Add Mul Relu Sigmoid "
                                                "HardSwish Reshape Flatten Squeeze Unsqueeze");
        if (!node)
            break;
        if (node->isOneOf("Conv Gemm MatMul"))
            layers.push_back(node);
        value = node->input(matcher.isFromData(node->input(0)) ? 0 : 1);
        if (!node->isOneOf("GlobalAveragePool ReduceMean"))
            continue;
        if (layers.size() != 2 || !matcher.isSame(value, input))
            break;
        const auto channels = [&matcher](const Node* layer) {
            const Formulas dims = matcher.dims(layer->output(0));
            return sizeLabel(layer->is("Conv") && dims.size() > 1 ? dims[1] : sizeFromEnd(dims, 1));
        };
        return matcher.withNodes({.kind = IdiomKind::SqueezeExcite,
                                  .output = scaling->output(0),
                                  .anchor = anchor,
                                  .details = formatted("{0} → {1} → {0}", channels(layers[0]), channels(layers[1]))},
                                 {input});
    }
    return std::nullopt;
}

/// An op between DequantizeLinear and QuantizeLinear nodes, which runtimes run as one integer kernel.
std::optional<Idiom> recognizeQuantizedOp(const IdiomMatcher& matcher, NodeId anchor) {
    const Node& quantize = matcher.model().node(anchor);
    const NodeId opId = matcher.model().producer(quantize.input(0));
    if (!matcher.isPlain(opId))
        return std::nullopt;
    const Node& op = matcher.model().node(opId);
    if (!matcher.maker(op.input(0), "DequantizeLinear"))
        return std::nullopt;

    std::vector<ValueId> inputs;
    for (const ValueId input : op.inputs) {
        const Node* dequantize = matcher.maker(input, "DequantizeLinear");
        inputs.push_back(dequantize ? dequantize->input(0) : input);
    }
    std::string details = formatted("{}, {}", op.opType(), elementType(matcher.type(quantize.output(0))).name);
    return matcher.withNodes(
        {.kind = IdiomKind::QuantizedOp, .output = quantize.output(0), .anchor = opId, .details = std::move(details)},
        inputs);
}

} // namespace graft
