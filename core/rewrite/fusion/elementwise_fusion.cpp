// Fuses the idioms whose op takes the same values as they do.

#include "core/rewrite/fusion/fusion_writer.h"
#include "core/tensor/tensor_math.h"

#include <onnx_builders.h>

namespace graft {

std::string fuseNorm(FusionWriter& writer, const Idiom& idiom) {
    const auto& norm = std::get<NormParts>(idiom.parts);
    const IdiomMatcher& matcher = writer.matcher();
    const Formulas dims = matcher.dims(norm.input);
    Dims normalized;
    for (const Formula& size : std::span(dims).last(static_cast<std::size_t>(-norm.axis)))
        normalized.push_back(size.number().value_or(0));
    if (!norm.scale && std::ranges::contains(normalized, 0))
        return "it has no scale, and the op needs one of a fixed size";

    GraphWriter graph = writer.insteadOf(idiom);
    ValueId scale = norm.scale;
    if (!scale)
        scale = graph.constant(filledTensor(scalarTensor(matcher.type(norm.input), 1), normalized), "scale");
    const auto epsilon = static_cast<float>(norm.epsilon);
    if (idiom.kind == IdiomKind::RmsNorm)
        ops::RMSNormalization(graph).X(norm.input).scale(scale).axis(norm.axis).epsilon(epsilon).build(idiom.output);
    else
        ops::LayerNormalization(graph)
            .X(norm.input)
            .Scale(scale)
            .B(norm.bias)
            .axis(norm.axis)
            .epsilon(epsilon)
            .build(idiom.output);
    return {};
}

std::string fuseGelu(FusionWriter& writer, const Idiom& idiom) {
    const ValueId input = std::get<ActivationParts>(idiom.parts).input;
    if (writer.matcher().type(input) == dtype::float64)
        return "it computes in float64, for which ONNX Runtime has no Gelu";
    GraphWriter graph = writer.insteadOf(idiom);
    if (idiom.kind == IdiomKind::GeluTanh)
        ops::Gelu(graph).X(input).approximate("tanh").build(idiom.output);
    else
        ops::Gelu(graph).X(input).build(idiom.output);
    return {};
}

} // namespace graft
