#include "core/base/text.h"
#include "core/idioms/recognizers.h"

namespace graft {
namespace {

/// tf2onnx writes a mean over all axes from the third on as a pool.
constexpr std::string_view meanOps = "ReduceMean GlobalAveragePool";

/// The axes of a mean that keeps them, counted from the end and sorted. Empty if they are not known.
Dims meanAxes(const IdiomMatcher& matcher, const Node& mean) {
    const std::int64_t rank = std::ssize(matcher.dims(mean.input(0)));
    if (rank == 0 || mean.intAttribute("keepdims", 1) == 0)
        return {};
    if (mean.is("GlobalAveragePool"))
        return std::views::iota(std::min<std::int64_t>(2 - rank, 0), std::int64_t{0}) | std::ranges::to<Dims>();
    Dims axes = matcher.integers(mean, "axes", 1).value_or(Dims());
    for (std::int64_t& axis : axes)
        axis -= axis >= 0 ? rank : 0;
    std::ranges::sort(axes);
    return axes;
}

/// `value - mean(value)`.
struct Centering {
    ValueId input;
    ValueId mean;
};

std::optional<Centering> centeringOf(const IdiomMatcher& matcher, ValueId value, const Dims& axes) {
    const Node* difference = matcher.maker(value, "Sub");
    const Node* mean = difference ? matcher.maker(difference->input(1), meanOps) : nullptr;
    if (!mean || !matcher.isSame(mean->input(0), difference->input(0)) || meanAxes(matcher, *mean) != axes)
        return std::nullopt;
    return Centering{matcher.source(difference->input(0)), mean->output(0)};
}

/// `mean(base²) + epsilon`.
struct Variance {
    ValueId base;
    Dims axes;
    double epsilon = 0;
    std::optional<Centering> centering;
};

ValueId squaredValue(const IdiomMatcher& matcher, ValueId square) {
    const Node* node = matcher.maker(square, "Pow Mul");
    if (!node)
        return {};
    const bool squares =
        node->is("Pow") ? matcher.scalar(node->input(1)) == 2.0 : matcher.isSame(node->input(0), node->input(1));
    return squares ? matcher.source(node->input(0)) : ValueId{};
}

std::optional<Variance> varianceOf(const IdiomMatcher& matcher, ValueId value) {
    const Node* sum = matcher.maker(value, "Add");
    if (!sum)
        return std::nullopt;
    for (const std::size_t slot : {0, 1}) {
        const Node* mean = matcher.maker(sum->input(slot), meanOps);
        const std::optional<double> epsilon = mean ? matcher.scalar(sum->input(1 - slot)) : std::nullopt;
        if (!epsilon)
            continue;
        Variance variance{squaredValue(matcher, mean->input(0)), meanAxes(matcher, *mean), *epsilon};
        if (!variance.base || variance.axes.empty())
            continue;
        variance.centering = centeringOf(matcher, variance.base, variance.axes);
        return variance;
    }
    return std::nullopt;
}

/// Whether `value` is what the variance was taken of. Exporters may compute it twice.
bool isBaseOf(const IdiomMatcher& matcher, const Variance& variance, ValueId value) {
    if (matcher.isSame(value, variance.base))
        return true;
    if (variance.centering) {
        const std::optional<Centering> again = centeringOf(matcher, value, variance.axes);
        return again && again->input == variance.centering->input;
    }
    const Node* cast = matcher.maker(variance.base, "Cast");
    const Node* again = matcher.maker(value, "Cast");
    return cast && again && matcher.isSame(cast->input(0), again->input(0)) &&
           matcher.type(value) == matcher.type(variance.base);
}

/// The value that holds 1 over the root, given the node that takes the root. Absent if there is none.
ValueId inverseRoot(const IdiomMatcher& matcher, const Node& root) {
    if (root.is("Pow") && matcher.scalar(root.input(1)) == -0.5)
        return root.output(0);
    const Node* user = matcher.soleUser(root.output(0), "Reciprocal Div");
    const bool inverts = user && (user->is("Reciprocal") || matcher.scalar(user->input(0)) == 1.0);
    return inverts ? user->output(0) : ValueId{};
}

/// The base divided by the root. Absent if the root is used for something else.
ValueId normalizedValue(const IdiomMatcher& matcher, const Variance& variance, const Node& root) {
    if (const ValueId inverse = inverseRoot(matcher, root)) {
        const Node* product = matcher.soleUser(inverse, "Mul");
        const bool scalesBase = product && isBaseOf(matcher, variance, matcher.otherInput(*product, inverse));
        return scalesBase ? product->output(0) : ValueId{};
    }
    const Node* quotient = matcher.soleUser(root.output(0), "Div");
    const bool dividesBase = quotient && isBaseOf(matcher, variance, quotient->input(0));
    return dividesBase ? quotient->output(0) : ValueId{};
}

/// Whether the value holds one learned number for each place along the normalized axes.
bool isNormWeight(const IdiomMatcher& matcher, ValueId weight, const NormParts& norm) {
    const Formulas input = matcher.dims(norm.input);
    const auto normalized = std::span(input).last(static_cast<std::size_t>(-norm.axis));
    return weight && !matcher.isFromData(weight) && areSameDims(matcher.dims(weight), normalized);
}

/// If the only user of `output` applies a weight with `op`, this takes the node in and returns the weight.
ValueId takeWeight(const IdiomMatcher& matcher, std::string_view op, const NormParts& norm, ValueId& output) {
    const Node* user = matcher.soleUser(output, op);
    const ValueId weight = user ? matcher.otherInput(*user, output) : ValueId{};
    if (!user || !isNormWeight(matcher, weight, norm))
        return {};
    output = user->output(0);
    return weight;
}

/// Models in 16 bits normalize in float32, which ONNX's ops do by themselves. This takes both Casts in.
void takeCasts(const IdiomMatcher& matcher, NormParts& norm, ValueId& output) {
    const Node* widening = matcher.maker(norm.input, "Cast");
    const Node* narrowing = matcher.soleUser(output, "Cast");
    if (!widening || !narrowing || matcher.type(norm.input) != dtype::float32)
        return;
    const int narrow = matcher.type(widening->input(0));
    const bool isHalf = narrow == dtype::float16 || narrow == dtype::bfloat16;
    if (!isHalf || narrow != matcher.type(narrowing->output(0)))
        return;
    norm.input = matcher.source(widening->input(0));
    output = narrowing->output(0);
}

/// TensorFlow writes `input * factor + (bias - mean * factor)`, where `factor` is the scale over the root. This fills
/// in the weights and returns the result, or nothing if the nodes have another form.
ValueId readTensorFlowForm(const IdiomMatcher& matcher, const Variance& variance, const Node& root, NormParts& norm) {
    ValueId factor = inverseRoot(matcher, root);
    if (!variance.centering || !factor)
        return {};
    norm.scale = takeWeight(matcher, "Mul", norm, factor);
    for (const Use& use : matcher.model().uses(factor)) {
        const Node& scaled = matcher.model().node(use.node);
        if (!scaled.is("Mul") || matcher.otherInput(scaled, factor) != norm.input)
            continue;
        const Node* sum = matcher.soleUser(scaled.output(0), "Add");
        const Node* shift = sum ? matcher.maker(matcher.otherInput(*sum, scaled.output(0)), "Sub") : nullptr;
        const Node* scaledMean = shift ? matcher.maker(shift->input(1), "Mul") : nullptr;
        if (!scaledMean || matcher.otherInput(*scaledMean, factor) != variance.centering->mean)
            continue;
        norm.bias = matcher.source(shift->input(0));
        return isNormWeight(matcher, norm.bias, norm) ? sum->output(0) : ValueId{};
    }
    return {};
}

} // namespace

std::optional<Idiom> recognizeNorm(const IdiomMatcher& matcher, NodeId anchor) {
    const Node& root = matcher.model().node(anchor);
    if (root.is("Pow") && std::abs(matcher.scalar(root.input(1)).value_or(0)) != 0.5)
        return std::nullopt;
    const std::optional<Variance> variance = varianceOf(matcher, root.input(0));
    if (!variance)
        return std::nullopt;

    NormParts norm{.input = variance->centering ? variance->centering->input : variance->base,
                   .axis = variance->axes.front(),
                   .epsilon = variance->epsilon};
    const Formulas dims = matcher.dims(norm.input);
    if (-norm.axis > std::ssize(dims))
        return std::nullopt;
    ValueId output = normalizedValue(matcher, *variance, root);
    if (output) {
        takeCasts(matcher, norm, output);
        norm.scale = takeWeight(matcher, "Mul", norm, output);
        if (variance->centering)
            norm.bias = takeWeight(matcher, "Add", norm, output);
    } else {
        output = readTensorFlowForm(matcher, *variance, root, norm);
    }
    if (!output || matcher.dims(output).size() != dims.size())
        return std::nullopt;

    const std::string sizes = joined(variance->axes, "×", [&dims](std::int64_t axis) {
        return sizeLabel(sizeFromEnd(dims, static_cast<std::size_t>(-axis)));
    });
    Idiom idiom{.kind = variance->centering ? IdiomKind::LayerNorm : IdiomKind::RmsNorm,
                .output = output,
                .anchor = anchor,
                .details = formatted("over {}, epsilon {:.3g}", sizes, norm.epsilon),
                .parts = norm};
    if (std::ssize(variance->axes) != -norm.axis)
        idiom.obstacle = "it normalizes other axes than the last";
    else if (matcher.type(norm.input) == dtype::float64)
        idiom.obstacle = "it computes in float64, and the op in float32";
    return matcher.withNodes(std::move(idiom), {norm.input, norm.scale, norm.bias});
}

/// PyTorch folds each group into one channel, normalizes that as an instance, and restores the shape.
std::optional<Idiom> recognizeGroupNorm(const IdiomMatcher& matcher, NodeId anchor) {
    const Node& norm = matcher.model().node(anchor);
    const Node* folding = matcher.maker(norm.input(0), "Reshape");
    const Node* restoring = matcher.soleUser(norm.output(0), "Reshape");
    const Formulas folded = matcher.dims(norm.input(0));
    if (!folding || !restoring || folded.size() != 3)
        return std::nullopt;
    const Formulas dims = matcher.dims(folding->input(0));
    if (dims.size() < 2 || !dims[0].is(folded[0]) || !areSameDims(dims, matcher.dims(restoring->output(0))))
        return std::nullopt;

    ValueId output = restoring->output(0);
    for (const std::string_view op : {"Mul", "Add"}) {
        const Node* user = matcher.soleUser(output, op);
        if (user && !matcher.isFromData(matcher.otherInput(*user, output)))
            output = user->output(0);
    }
    constexpr float defaultEpsilon = 1e-5F;
    std::string details = formatted("{} channels in {} groups, epsilon {:.3g}", sizeLabel(dims[1]),
                                    sizeLabel(folded[1]), norm.floatAttribute("epsilon", defaultEpsilon));
    return matcher.withNodes(
        {.kind = IdiomKind::GroupNorm, .output = output, .anchor = anchor, .details = std::move(details)},
        {matcher.source(folding->input(0))});
}

} // namespace graft
