// Activations are recognized by what they compute, since every exporter orders the factors in its own way. The nodes
// around the anchor are evaluated at a range of numbers and held against the function.

#include "core/idioms/recognizers.h"

#include <cmath>
#include <numbers>

namespace graft {
namespace {

struct KnownActivation {
    std::string_view anchor;
    IdiomKind kind = IdiomKind::Gelu;
    std::string_view details;
    double (*function)(double) = nullptr;
};

double exactGelu(double x) {
    return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
}

double tanhGelu(double x) {
    constexpr double cubicFactor = 0.044715;
    return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + cubicFactor * x * x * x))) / 2;
}

double sigmoidGelu(double x) {
    constexpr double slope = 1.702;
    return x / (1 + std::exp(-slope * x));
}

double silu(double x) {
    return x / (1 + std::exp(-x));
}

constexpr std::array knownActivations{
    KnownActivation{"Erf", IdiomKind::Gelu, "exact", exactGelu},
    KnownActivation{"Tanh", IdiomKind::GeluTanh, "tanh form", tanhGelu},
    KnownActivation{"Sigmoid", IdiomKind::Silu, "", silu},
    KnownActivation{"Sigmoid", IdiomKind::QuickGelu, "sigmoid form", sigmoidGelu},
};

/// How far the rounding of the constants to the element type can move a result of about 1.
double roundingOf(int type) {
    if (type == dtype::bfloat16)
        return 3e-3;
    if (type == dtype::float16)
        return 3e-4;
    return type == dtype::float64 ? 1e-12 : 1e-6;
}

bool computes(const IdiomMatcher& matcher, const KnownActivation& known, ValueId input, ValueId output) {
    static constexpr std::array probes{0.9, -0.7, 0.0, 0.01, -0.2, 0.4,  1.5,  -1.3,
                                       2.2, -2.1, 3.1, -3.3, 5.0,  -6.0, 40.0, -40.0};
    const double rounding = roundingOf(matcher.type(output));
    return std::ranges::all_of(probes, [&](double x) {
        const std::optional<double> y = matcher.evaluate(output, input, x);
        return y && std::abs(*y - known.function(x)) <= rounding * std::max(1.0, std::abs(x));
    });
}

/// The values before the anchor that are used more than once, as the input of each of these activations is.
std::vector<ValueId> possibleInputs(const IdiomMatcher& matcher, const Node& anchor) {
    constexpr int maxStepsBack = 7;
    std::vector<ValueId> inputs;
    ValueId value = matcher.source(anchor.input(0));
    for (int step = 0; step < maxStepsBack && value; ++step) {
        if (matcher.model().uses(value).size() > 1)
            inputs.push_back(value);
        const Node* node = matcher.maker(value, "Add Mul Div Pow Neg");
        if (!node)
            break;
        value = matcher.source(node->input(matcher.scalar(node->input(0)) ? 1 : 0));
    }
    return inputs;
}

} // namespace

std::optional<Idiom> recognizeActivation(const IdiomMatcher& matcher, NodeId anchor) {
    constexpr int maxStepsOn = 5;
    const Node& anchorNode = matcher.model().node(anchor);
    const std::vector<ValueId> inputs = possibleInputs(matcher, anchorNode);
    ValueId output = anchorNode.output(0);
    for (int step = 0; step < maxStepsOn && !inputs.empty(); ++step) {
        const Node* user = matcher.soleUser(output, "Add Sub Mul Div");
        if (!user)
            break;
        output = user->output(0);
        for (const ValueId input : inputs) {
            const auto known = std::ranges::find_if(knownActivations, [&](const KnownActivation& activation) {
                return anchorNode.is(activation.anchor) && computes(matcher, activation, input, output);
            });
            if (known == knownActivations.end())
                continue;
            Idiom idiom{.kind = known->kind,
                        .output = output,
                        .anchor = anchor,
                        .details = std::string(known->details),
                        .parts = ActivationParts{input}};
            if (matcher.dims(input).empty() || matcher.dims(input).size() != matcher.dims(output).size())
                idiom.obstacle = "its constants may add axes to its input";
            return matcher.withNodes(std::move(idiom), {input});
        }
    }
    return std::nullopt;
}

} // namespace graft
