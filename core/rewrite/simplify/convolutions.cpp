#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

#include <cmath>
#include <onnx/defs/attr_proto_util.h>

namespace graft {
namespace {

using Numbers = std::vector<double>;

/// x * scale + shift, for each channel.
struct Affine {
    Numbers scale;
    Numbers shift;
};

std::optional<Numbers> channelNumbers(const Model& model, ValueId id, std::size_t channels) {
    const std::optional<Tensor> tensor = smallConstant(model, id, channels);
    return tensor && tensor->count() == channels && elementType(tensor->type).kind == ElementType::Kind::Float
               ? std::optional(numbersIn(*tensor))
               : std::nullopt;
}

bool isInferenceNormalisation(const Model& model, const Node& node) {
    return node.is("BatchNormalization") && node.outputs.size() == 1 && node.intAttribute("training_mode", 0) == 0 &&
           node.intAttribute("spatial", 1) == 1 && opsetOf(model, node.graph, "") >= 7;
}

std::optional<Affine> normalisationOf(const Model& model, const Node& node, std::size_t channels) {
    std::array<Numbers, 4> parts;
    for (std::size_t slot = 0; slot < parts.size(); ++slot) {
        parts[slot] = channelNumbers(model, node.input(slot + 1), channels).value_or(Numbers());
        if (parts[slot].empty())
            return std::nullopt;
    }
    auto& [scale, shift, mean, variance] = parts;
    for (std::size_t c = 0; c < channels; ++c) {
        scale[c] /= std::sqrt(variance[c] + node.floatAttribute("epsilon", 1e-5F));
        shift[c] -= mean[c] * scale[c];
    }
    return Affine{scale, shift};
}

/// Of a Mul or Add whose other input has at most one number for each channel.
std::optional<Affine> arithmeticOf(const Model& model, const Node& node, ValueId constant, std::size_t channels,
                                   std::size_t rank) {
    const std::optional<Tensor> tensor = smallConstant(model, constant, channels);
    if (!tensor || tensor->dims.size() > rank || !node.proto->attribute().empty() ||
        !elementType(tensor->type).isReal())
        return std::nullopt;
    const bool isPerChannel = tensor->count() == channels && tensor->dims.size() + 1 >= rank &&
                              std::cmp_equal(tensor->dims[tensor->dims.size() + 1 - rank], channels);
    if (!isPerChannel && tensor->count() != 1)
        return std::nullopt;
    const Numbers numbers = isPerChannel ? numbersIn(*tensor) : Numbers(channels, tensor->numberAt(0));
    return node.is("Mul") ? Affine{numbers, Numbers(channels, 0)} : Affine{Numbers(channels, 1), numbers};
}

/// For the weight or the bias of a convolution or a Gemm.
void feedParameter(Simplifier& on, NodeId id, std::uint32_t slot, const Tensor& tensor) {
    const Node& node = on.model.node(id);
    const ValueId old = node.input(slot);
    const std::string stem = old ? on.model.value(old).name : on.model.value(node.input(1)).name + "_bias";
    feedConstant(on.transaction, {id, slot}, tensor, stem);
}

/// The kernel of a ConvTranspose has the input channels first, and then the output channels of their group.
Tensor scaleTransposedKernel(Tensor kernel, std::int64_t groups, const Numbers& factors) {
    const Dims dims = kernel.dims;
    const Dims swapChannels{0, 2, 1, 3};
    const std::int64_t window = static_cast<std::int64_t>(kernel.count()) / dims[0] / dims[1];
    kernel.dims = {groups, dims[0] / groups, dims[1], window};
    kernel = transposeTensor(kernel, swapChannels);
    const Dims byOutput = std::exchange(kernel.dims, {groups * dims[1], dims[0] / groups * window});
    kernel = scaleRows(kernel, factors);
    kernel.dims = byOutput;
    kernel = transposeTensor(kernel, swapChannels);
    kernel.dims = dims;
    return kernel;
}

/// The amounts before and after each axis by which a Pad adds zeros. Empty if it does anything else.
Dims zeroPadding(const Model& model, const Node& pad) {
    const std::optional<Tensor> filling = smallConstant(model, pad.input(2), 1);
    const bool addsZeros = (!pad.attribute("mode") || pad.attribute("mode")->s() == "constant") &&
                           pad.floatAttribute("value", 0) == 0 &&
                           (!pad.input(2) || (filling && filling->count() == 1 && filling->numberAt(0) == 0));
    const auto isOverridable = [&model](ValueId input) { return input && !isFixed(model, input); };
    if (!pad.is("Pad") || !addsZeros || pad.input(3) ||
        std::ranges::any_of(pad.inputs | std::views::drop(1), isOverridable))
        return {};
    const Dims amounts = pad.attribute("pads") ? Dims(std::from_range, pad.attribute("pads")->ints())
                                               : constantInts(model, pad.input(1)).value_or(Dims());
    return amounts.empty() || std::ranges::min(amounts) < 0 ? Dims() : amounts;
}

void foldPadding(Simplifier& on, NodeId id, const Node& conv) {
    const NodeId padId = on.feeder(conv.input(0), id);
    const Dims amounts = padId ? zeroPadding(on.model, on.model.node(padId)) : Dims();
    const std::size_t rank = amounts.size() / 2;
    const bool hasAutoPad = conv.attribute("auto_pad") && conv.attribute("auto_pad")->s().starts_with("SAME");
    if (rank < 3 || hasAutoPad || amounts[0] + amounts[1] + amounts[rank] + amounts[rank + 1] != 0)
        return;
    const std::size_t spatialRank = rank - 2;
    Dims pads = conv.attribute("pads") ? Dims(std::from_range, conv.attribute("pads")->ints()) : Dims();
    pads.resize(2 * spatialRank);
    for (std::size_t axis = 0; axis < spatialRank; ++axis) {
        pads[axis] += amounts[2 + axis];
        pads[spatialRank + axis] += amounts[rank + 2 + axis];
    }
    on.transaction.setInput(id, 0, on.model.node(padId).input(0));
    changeNode(on.transaction, id, [&pads](onnx::NodeProto& proto) {
        eraseAttribute(proto, "auto_pad");
        putAttribute(proto, onnx::MakeAttribute("pads", pads));
    });
}

/// A Conv and a BatchNormalization alike have their factors in slot 1 and their bias in slot 2.
bool foldInto(Simplifier& on, NodeId id, const Node& node, std::size_t slot) {
    const Model& model = on.model;
    const NodeId firstId = on.soleFeeder(node.input(slot), id);
    if (!firstId)
        return false;
    const Node first = model.node(firstId);
    const bool isTransposed = first.is("ConvTranspose");
    const std::int64_t groups = first.intAttribute("group", 1);
    const onnx::TensorProto* stored =
        first.input(1) && isFixed(model, first.input(1)) ? storedTensor(model, first.input(1)) : nullptr;
    const std::size_t rank = first.is("BatchNormalization") || !stored
                                 ? on.dimsOf(first.input(0)).value_or(Formulas()).size()
                                 : stored->dims().size();
    if (!(first.is("Conv") || isTransposed || isInferenceNormalisation(model, first)) || !stored ||
        stored->dims().empty() || rank < 2 || !dataProblem(model, *stored).empty())
        return false;
    if (isTransposed && (groups < 1 || stored->dims(0) == 0 || stored->dims(0) % groups != 0))
        return false;
    const auto channels = static_cast<std::size_t>(isTransposed ? stored->dims(1) * groups : stored->dims(0));
    const std::optional<Affine> affine = node.is("BatchNormalization")
                                             ? normalisationOf(model, node, channels)
                                             : arithmeticOf(model, node, node.input(1 - slot), channels, rank);
    std::optional<Numbers> bias =
        first.input(2) ? channelNumbers(model, first.input(2), channels) : Numbers(channels, 0);
    const bool wouldCopy = model.uses(first.input(1)).size() > 1 &&
                           byteCount(stored->data_type(), dimsOf(*stored)) > Simplifier::growthAllowed;
    if (!affine || !bias || channels == 0 || (wouldCopy && !node.is("Add")))
        return false;
    for (std::size_t c = 0; c < channels; ++c)
        (*bias)[c] = (*bias)[c] * affine->scale[c] + affine->shift[c];
    const Tensor newBias = numbersTensor(stored->data_type(), *bias, {std::ssize(*bias)});
    Tensor weight;
    if (!node.is("Add")) {
        weight = loadTensor(model, *stored);
        weight = isTransposed ? scaleTransposedKernel(weight, groups, affine->scale) : scaleRows(weight, affine->scale);
    }
    // In float16 the product may not fit.
    const auto isFinite = [](const Tensor& tensor) {
        return std::ranges::all_of(numbersIn(tensor), [](double number) { return std::isfinite(number); });
    };
    if (!isFinite(newBias) || (!node.is("Add") && !isFinite(weight)))
        return false;
    if (!node.is("Add"))
        feedParameter(on, firstId, 1, weight);
    feedParameter(on, firstId, 2, newBias);
    // The value after the two is the one that keeps its meaning, and so its name.
    on.transaction.erase(id);
    on.transaction.setOutput(firstId, 0, node.outputs.front());
    dropUnusedConstants(on.transaction, node.inputs);
    return true;
}

} // namespace

void foldIntoConvolutions(Simplifier& on) {
    on.forEachNode([&on](NodeId id, const Node& node) {
        if (node.is("Conv"))
            foldPadding(on, id, node);
        else if (isInferenceNormalisation(on.model, node))
            foldInto(on, id, node, 0);
        else if ((node.is("Mul") || node.is("Add")) && !foldInto(on, id, node, 0))
            foldInto(on, id, node, 1);
    });
}

} // namespace graft
