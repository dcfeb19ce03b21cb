#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/rewrite/constants.h"
#include "core/rewrite/rewiring.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

#include <cmath>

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

/// In place if the node alone reads the constant, which then keeps its name.
void feedConstant(Simplifier& on, NodeId id, std::size_t slot, const Tensor& tensor) {
    const Node node = on.model.node(id);
    const ValueId old = node.input(slot);
    const onnx::TensorProto* like = old ? storedTensor(on.model, old) : nullptr;
    if (old && on.model.uses(old).size() == 1 && on.model.returnedBy(old).empty()) {
        setConstantData(on.transaction, old, storeTensor(on.transaction, tensor, like));
        return;
    }
    const std::string stem = old ? on.model.value(old).name : on.model.value(node.input(1)).name + "_bias";
    on.transaction.setInput(id, slot, addConstant(on.transaction, node.graph, stem, tensor, like));
    dropUnusedConstants(on.transaction, {&old, 1});
}

/// A Conv and a BatchNormalization alike have their factors in slot 1 and their bias in slot 2.
bool foldInto(Simplifier& on, NodeId id, const Node& node, std::size_t slot) {
    const Model& model = on.model;
    const NodeId firstId = on.soleFeeder(node.input(slot), id);
    if (!firstId)
        return false;
    const Node first = model.node(firstId);
    const bool isTransposed = first.is("ConvTranspose") && first.intAttribute("group", 1) == 1;
    const onnx::TensorProto* stored =
        first.input(1) && isFixed(model, first.input(1)) ? storedTensor(model, first.input(1)) : nullptr;
    const std::size_t rank = first.is("BatchNormalization") || !stored
                                 ? on.dimsOf(first.input(0)).value_or(Formulas()).size()
                                 : stored->dims().size();
    if (!(first.is("Conv") || isTransposed || isInferenceNormalisation(model, first)) || !stored ||
        stored->dims().empty() || rank < 2 || !dataProblem(model, *stored).empty())
        return false;
    const auto channels = static_cast<std::size_t>(stored->dims(isTransposed ? 1 : 0));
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
        Dims swapped = std::views::iota(std::int64_t{0}, std::int64_t{stored->dims_size()}) | std::ranges::to<Dims>();
        std::swap(swapped[0], swapped[isTransposed ? 1 : 0]);
        weight = loadTensor(model, *stored);
        weight = isTransposed ? transposeTensor(scaleRows(transposeTensor(weight, swapped), affine->scale), swapped)
                              : scaleRows(weight, affine->scale);
    }
    // In float16 the product may not fit.
    const auto isFinite = [](const Tensor& tensor) {
        return std::ranges::all_of(numbersIn(tensor), [](double number) { return std::isfinite(number); });
    };
    if (!isFinite(newBias) || (!node.is("Add") && !isFinite(weight)))
        return false;
    if (!node.is("Add"))
        feedConstant(on, firstId, 1, weight);
    feedConstant(on, firstId, 2, newBias);
    // The value after the two is the one that keeps its meaning, and so its name.
    on.transaction.erase(id);
    on.transaction.setOutput(firstId, 0, node.outputs.front());
    dropUnusedConstants(on.transaction, node.inputs);
    return true;
}

} // namespace

void foldIntoConvolutions(Simplifier& on) {
    on.forEachNode([&on](NodeId id, const Node& node) {
        if (isInferenceNormalisation(on.model, node))
            foldInto(on, id, node, 0);
        else if ((node.is("Mul") || node.is("Add")) && !foldInto(on, id, node, 0))
            foldInto(on, id, node, 1);
    });
}

} // namespace graft
