// The spelled-out idiom has an angle for each element. ONNX's op has one for each pair, so it can take the idiom's
// place only where both halves of each table are shown to be the same.

#include "core/rewrite/fusion/fusion_writer.h"
#include "core/surgery/constants.h"

#include <onnx_builders.h>

namespace graft {
namespace {

bool storesEqualHalves(const Tensor& table) {
    const auto width = static_cast<std::size_t>(table.dims.back());
    for (std::size_t row = 0; row < table.count(); row += width)
        for (std::size_t column = 0; column < width / 2; ++column)
            if (table.bitsAt(row + column) != table.bitsAt(row + column + width / 2))
                return false;
    return true;
}

/// Whether each row of the node's result, along the last axis, is a row of its first input or a function of one.
bool keepsRows(const IdiomMatcher& matcher, const Node& node) {
    const Formulas dims = matcher.dims(node.input(0));
    const std::int64_t last = std::ssize(dims) - 1;
    if (!sizeFromEnd(dims, 1).is(sizeFromEnd(matcher.dims(node.output(0)), 1)))
        return false;
    if (node.is("Gather"))
        return node.intAttribute("axis", 0) != -1 && node.intAttribute("axis", 0) != last;
    if (node.is("Transpose"))
        return matcher.permutation(node).back() == last;
    return true;
}

bool hasEqualHalves(const IdiomMatcher& matcher, ValueId table) {
    constexpr int maxSteps = 16;
    for (int step = 0; step < maxSteps; ++step) {
        table = matcher.unscaled(table).value;
        if (isFixed(matcher.model(), table))
            return storesEqualHalves(loadConstant(matcher.model(), table));
        if (const Node* joining = matcher.maker(table, "Concat")) {
            const std::int64_t axis = joining->intAttribute("axis", 0);
            const bool joinsLastAxis = axis == -1 || axis + 1 == std::ssize(matcher.dims(table));
            return joinsLastAxis && joining->inputs.size() == 2 && matcher.isSame(joining->input(0), joining->input(1));
        }
        const Node* node = matcher.maker(table, "Cos Sin Cast Unsqueeze Squeeze Reshape Expand Slice Gather Transpose");
        if (!node || !keepsRows(matcher, *node))
            return false;
        table = node->input(0);
    }
    return false;
}

/// The table before each layer gave it an axis for the heads.
ValueId withoutHeadAxis(const IdiomMatcher& matcher, ValueId table) {
    const Node* widening = matcher.maker(table, "Unsqueeze");
    const bool addsHeadAxis =
        widening && matcher.dims(table).size() == 4 && matcher.integers(*widening, "axes", 1) == Dims{1};
    return addsHeadAxis ? matcher.source(widening->input(0)) : table;
}

/// The first half of the table, as [batch, tokens, size / 2]. The op does not broadcast.
ValueId tableForOp(FusionWriter& writer, GraphWriter& graph, ValueId table, ValueId input) {
    const IdiomMatcher& matcher = writer.matcher();
    const Formulas inputDims = matcher.dims(input);
    const Formula& batch = inputDims[0];
    const Formula& tokens = inputDims[2];
    const Formula& size = inputDims[3];
    table = withoutHeadAxis(matcher, table);
    return writer.shared(table, {batch, tokens}, [&] {
        const std::int64_t half = size.number().value_or(0) / 2;
        ValueId result = ops::Slice(graph)
                             .data(table)
                             .starts(graph.ints({0}, "starts"))
                             .ends(graph.ints({half}, "ends"))
                             .axes(graph.ints({-1}, "axes"))
                             .build();
        Formulas dims = matcher.dims(table);
        if (dims.size() == 4) {
            result = ops::Squeeze(graph).data(result).axes(graph.ints({1}, "axes")).build();
            dims.erase(dims.begin() + 1);
        }
        if (areSameDims(dims, Formulas{batch, tokens, size}))
            return result;
        const std::vector sizes{FusionWriter::sizeOf(graph, input, 0, batch),
                                FusionWriter::sizeOf(graph, input, 2, tokens), graph.ints({half}, "size")};
        const ValueId shape = ops::Concat(graph).inputs(sizes).axis(0).build();
        return ops::Expand(graph).input(result).shape(shape).build();
    });
}

} // namespace

std::string fuseRotary(FusionWriter& writer, const Idiom& idiom) {
    const auto& rotary = std::get<RotaryParts>(idiom.parts);
    const IdiomMatcher& matcher = writer.matcher();
    if (matcher.type(rotary.input) == dtype::float64)
        return "the op does not take float64";
    for (const ValueId table : {rotary.cos, rotary.sin}) {
        if (writer.mayEnlarge(table, rotary.input))
            return "its angles may have more rows than its input";
        if (!hasEqualHalves(matcher, table))
            return "the two halves of its angles cannot be shown to be the same";
    }

    GraphWriter graph = writer.insteadOf(idiom);
    const ValueId cos = tableForOp(writer, graph, rotary.cos, rotary.input);
    const ValueId sin = tableForOp(writer, graph, rotary.sin, rotary.input);
    ops::RotaryEmbedding(graph).X(rotary.input).cos_cache(cos).sin_cache(sin).build(idiom.output);
    return {};
}

} // namespace graft
