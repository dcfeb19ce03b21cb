#include "core/samples/own_scaling.h"

#include "core/surgery/constants.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

constexpr std::size_t colourCount = 3;

/// Returns false if the node does something else to the value that it reads there.
bool follow(OwnScaling& scaling, const Model& model, Use use) {
    const Node& node = model.node(use.node);
    if (node.isOneOf("Cast Transpose Identity"))
        return true;
    const bool isSymmetric = node.isOneOf("Mul Add");
    if (!isSymmetric && (use.slot != 0 || !node.isOneOf("Sub Div Gather")))
        return false;
    const std::optional<Tensor> constant = smallConstant(model, node.input(use.slot == 0 ? 1 : 0), colourCount);
    if (!constant || !elementType(constant->type).isReal())
        return false;
    const std::vector<double> numbers = numbersIn(*constant);
    if (node.is("Gather")) {
        if (numbers != std::vector<double>{2, 1, 0})
            return false;
        scaling.swapsChannels = !scaling.swapsChannels;
        std::ranges::reverse(scaling.factors);
        std::ranges::reverse(scaling.offsets);
        return true;
    }
    if (numbers.size() != 1 && numbers.size() != colourCount)
        return false;
    for (std::size_t colour = 0; colour < colourCount; ++colour) {
        const double number = ofChannel(numbers, colour, 0);
        if (node.isOneOf("Add Sub")) {
            scaling.offsets.at(colour) += node.is("Add") ? number : -number;
        } else {
            const double factor = node.is("Mul") ? number : 1 / number;
            scaling.factors.at(colour) *= factor;
            scaling.offsets.at(colour) *= factor;
        }
    }
    return true;
}

/// Whether black and white come out as the recipe makes them, where the model is given white as `top`.
bool givesTheSame(const OwnScaling& scaling, const PictureRecipe& recipe, double top) {
    // People type these numbers with two or three digits.
    constexpr double toleratedShare = 0.01;
    for (std::size_t channel = 0; channel < colourCount; ++channel) {
        const std::size_t colour = recipe.isBgr ? colourCount - 1 - channel : channel;
        const double deviation = ofChannel(recipe.deviation, colour, 1);
        const double black = -ofChannel(recipe.mean, colour, 0) / deviation;
        const double span = recipe.top / deviation;
        const double tolerance = toleratedShare * std::abs(span);
        const bool isSame = std::abs(scaling.offsets.at(channel) - black) <= tolerance &&
                            std::abs(scaling.factors.at(channel) * top - span) <= tolerance;
        if (!isSame)
            return false;
    }
    return true;
}

OwnScaling scalingBehind(const Model& model, ValueId input, const std::function<bool(const Node&)>& counts) {
    // A broken model may have a cycle of such nodes.
    constexpr int maxSteps = 16;
    const auto readsOnlySizes = [&model](const Use& use) { return model.node(use.node).isOneOf("Shape Size"); };
    OwnScaling scaling;
    ValueId value = input;
    for (int step = 0; step < maxSteps && value; ++step) {
        std::vector<Use> uses(std::from_range, model.uses(value));
        std::erase_if(uses, readsOnlySizes);
        if (uses.size() != 1 || !counts(model.node(uses.front().node)) || !follow(scaling, model, uses.front()))
            break;
        value = model.node(uses.front().node).output(0);
    }
    return scaling;
}

} // namespace

double ofChannel(std::span<const double> numbers, std::size_t channel, double otherwise) {
    if (numbers.empty())
        return otherwise;
    return numbers[std::min(channel, numbers.size() - 1)];
}

OwnScaling OwnScaling::behind(const Model& model, ValueId input) {
    return scalingBehind(model, input, [](const Node&) { return true; });
}

OwnScaling OwnScaling::addedBehind(const Model& model, ValueId input) {
    // Later edits, such as to-fp16, may have put a Cast between them.
    const auto isAdded = [](const Node& node) {
        return node.proto->doc_string() == preprocessingNote || node.isOneOf("Cast Transpose Identity");
    };
    return scalingBehind(model, input, isAdded);
}

bool OwnScaling::scales() const {
    return factors != OwnScaling().factors || offsets != OwnScaling().offsets;
}

std::optional<PictureRecipe> OwnScaling::remainderOf(const PictureRecipe& recipe) const {
    if (!scales())
        return std::nullopt;
    for (const double top : {1.0, 255.0}) {
        if (!givesTheSame(*this, recipe, top))
            continue;
        PictureRecipe plain = recipe;
        plain.top = top;
        plain.mean.clear();
        plain.deviation.clear();
        plain.isBgr = recipe.isBgr != swapsChannels;
        return plain;
    }
    return std::nullopt;
}

} // namespace graft
