// Writes ONNX's Attention in a form that ONNX Runtime computes rightly. Its kernel misreads a mask that has one row for
// all queries, and refuses a mask for each head when heads share their keys.

#include "core/idioms/einsum_products.h"
#include "core/idioms/recognizers.h"
#include "core/model/transaction.h"
#include "core/rewrite/fusion/fusion_writer.h"
#include "core/surgery/rewiring.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx_builders.h>

#include <cmath>

namespace graft {
namespace {

/// The op takes [batch, heads, tokens, size]. An idiom may have the first two axes folded into one.
enum class HeadLayout : std::uint8_t {
    Separate,
    /// The values from before the folding are used.
    Unfolded,
    /// Each matrix counts as a sample with one head.
    OneHead,
};

/// The values that the op will read, and their sizes.
struct AttentionOperands {
    HeadLayout layout = HeadLayout::Separate;
    ValueId query;
    ValueId key;
    ValueId value;
    /// The last two axes of these are tokens and size, even if the key is transposed.
    Formulas queryDims;
    Formulas keyDims;
    Formulas valueDims;
};

std::span<const Formula> leadingDims(const Formulas& dims) {
    return std::span(dims).first(std::max<std::size_t>(dims.size(), 2) - 2);
}

/// The value of rank 4 whose batch and heads were folded into the first axis of `folded`. Absent if there is none.
ValueId beforeFolding(const IdiomMatcher& matcher, ValueId folded) {
    const Node* reshape = matcher.maker(folded, "Reshape");
    if (!reshape)
        return {};
    const Formulas dims = matcher.dims(reshape->input(0));
    const bool folds =
        dims.size() == 4 && areSameDims(matcher.dims(folded), Formulas{dims[0] * dims[1], dims[2], dims[3]});
    return folds ? matcher.source(reshape->input(0)) : ValueId{};
}

bool needsTransposes(const AttentionParts& parts) {
    return !parts.queryOrder.empty() || !parts.keyOrder.empty() || !parts.valueOrder.empty();
}

ValueId transposedTo(GraphWriter& graph, ValueId value, const Dims& order, ValueId output = {}) {
    return order.empty() ? value : ops::Transpose(graph).data(value).perm(order).build(output);
}

AttentionOperands operandsOf(const IdiomMatcher& matcher, const AttentionParts& parts) {
    AttentionOperands operands{HeadLayout::Separate, parts.query, parts.key, parts.value};
    if (matcher.dims(parts.query).size() == 3) {
        const AttentionOperands unfolded{HeadLayout::Unfolded, beforeFolding(matcher, parts.query),
                                         beforeFolding(matcher, parts.key), beforeFolding(matcher, parts.value)};
        const Formulas query = matcher.dims(unfolded.query);
        const auto hasItsHeads = [&](ValueId other) {
            return query.size() == 4 && areSameDims(leadingDims(matcher.dims(other)), leadingDims(query));
        };
        const bool masksHaveHeads = std::ranges::all_of(parts.masks, hasItsHeads, &MaskStep::scores);
        operands.layout = HeadLayout::OneHead;
        if (!needsTransposes(parts) && hasItsHeads(unfolded.key) && hasItsHeads(unfolded.value) && masksHaveHeads)
            operands = unfolded;
    }
    operands.queryDims = inOrder(matcher.dims(operands.query), parts.queryOrder);
    operands.keyDims = inOrder(matcher.dims(operands.key), parts.keyOrder);
    operands.valueDims = inOrder(matcher.dims(operands.value), parts.valueOrder);
    if (parts.isKeyTransposed && operands.keyDims.size() >= 2)
        std::swap(operands.keyDims.back(), operands.keyDims[operands.keyDims.size() - 2]);
    return operands;
}

/// Whether adding `fill` to any score gives `fill`, as replacing the score does.
bool swallowsScores(double fill, int type) {
    constexpr double largeEnough = -1e30;
    return fill < 0 && (std::isinf(fill) || (type != dtype::float16 && fill <= largeEnough));
}

std::string maskObstacle(const FusionWriter& writer, const MaskStep& mask, const AttentionOperands& operands) {
    const IdiomMatcher& matcher = writer.matcher();
    const int type = matcher.type(operands.query);
    const Formulas scores = matcher.dims(mask.scores);
    if (matcher.type(mask.scores) != type)
        return "its mask is applied in another element type than that of its queries";
    if (mask.fill && !swallowsScores(*mask.fill, type))
        return formatted("it replaces scores by {:g}, and adding that would change rows that are wholly masked",
                         *mask.fill);
    if (scores.size() != operands.queryDims.size() || !matcher.isRankKnown(mask.value))
        return "its mask is applied to scores of another rank, or has no known rank";
    if (writer.mayEnlarge(mask.value, mask.scores))
        return "its mask may be larger than its scores";

    return {};
}

std::string attentionObstacle(const FusionWriter& writer, const Idiom& idiom, const AttentionOperands& operands) {
    const auto& parts = std::get<AttentionParts>(idiom.parts);
    const IdiomMatcher& matcher = writer.matcher();
    const std::size_t rank = operands.queryDims.size();
    if (rank > 4 || operands.keyDims.size() != rank || operands.valueDims.size() != rank)
        return "its queries, keys and values do not all have 3 or all have 4 axes";
    const int type = matcher.type(operands.query);
    if (type != matcher.type(operands.value) || (type != dtype::float32 && type != dtype::float16))
        return "its queries and values are not both float32 or both float16";
    if (type == dtype::float32 && parts.softmaxType != type)
        return "its Softmax computes in another element type";
    if (!std::isnormal(static_cast<float>(parts.scale)) || parts.scale < 0)
        return "its scale is not above 0";

    const auto isGroupedLikeQueries = [&](ValueId other) {
        return areSameDims(leadingDims(matcher.dims(other)), leadingDims(operands.queryDims));
    };
    const bool keepsBatchOfValues =
        areSameDims(leadingDims(matcher.dims(idiom.output)), leadingDims(matcher.dims(parts.value)));
    const bool isGroupedAlike = !needsTransposes(parts) && parts.outputOrder.empty() && keepsBatchOfValues &&
                                isGroupedLikeQueries(operands.value) &&
                                std::ranges::all_of(parts.masks, isGroupedLikeQueries, &MaskStep::scores);
    if (parts.regroupsScores && !isGroupedAlike)
        return "its scores are reshaped into other batches than those of its queries";

    // MatMul stretches an axis of size 1. The op does so only for the heads of keys and values.
    for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
        const Formula& keySize = operands.keyDims[axis];
        const bool sharesHeads = axis == 1 && keySize.is(1);
        if (!keySize.is(operands.valueDims[axis]) || (!keySize.is(operands.queryDims[axis]) && !sharesHeads))
            return "its queries, keys and values cannot be shown to have one batch and the same heads";
    }
    for (const MaskStep& mask : parts.masks)
        if (std::string obstacle = maskObstacle(writer, mask, operands); !obstacle.empty())
            return obstacle;
    return {};
}

bool hasMaskForEachHead(const IdiomMatcher& matcher, const AttentionParts& parts) {
    return std::ranges::any_of(parts.masks, [&matcher](const MaskStep& mask) {
        const Formulas dims = matcher.dims(mask.value);
        return dims.size() >= 3 && !sizeFromEnd(dims, 3).is(1);
    });
}

/// Makes the Shape nodes that read `repeated` work the shape out from `original`, so that the copies can go.
void redirectShapeReaders(Transaction& transaction, ValueId repeated, ValueId original, std::int64_t times) {
    const Model& model = transaction.model();
    for (const Use& use : std::vector(std::from_range, model.uses(repeated))) {
        const Node reader = model.node(use.node);
        if (!reader.is("Shape") || !reader.proto->attribute().empty() || reader.graph != model.value(repeated).graph)
            continue;
        GraphWriter graph = GraphWriter::insteadOf(transaction, use.node);
        const ValueId shape = ops::Shape(graph).data(original).build();
        ops::Mul(graph).A(shape).B(graph.ints({1, times, 1, 1}, "repeats")).build(reader.output(0));
    }
}

/// The op lets several heads of the queries share one of the keys and values, so these need not be repeated.
void takeOffRepeats(FusionWriter& writer, AttentionOperands& operands) {
    const IdiomMatcher& matcher = writer.matcher();
    const ValueId key = beforeRepeatedHeads(matcher, operands.key);
    const ValueId value = beforeRepeatedHeads(matcher, operands.value);
    if (!key || !value || !matcher.dims(key)[1].is(matcher.dims(value)[1]))
        return;
    const std::optional<std::int64_t> times = floorDiv(operands.keyDims[1], matcher.dims(key)[1]).number();
    if (!times)
        return;
    redirectShapeReaders(writer.transaction(), operands.key, key, *times);
    redirectShapeReaders(writer.transaction(), operands.value, value, *times);
    operands.key = key;
    operands.value = value;
}

/// Swaps the last two axes back. If a Transpose made the value, one Transpose does the work of both.
ValueId untransposedKey(const IdiomMatcher& matcher, GraphWriter& graph, ValueId key) {
    Dims order(matcher.dims(key).size());
    std::ranges::iota(order, 0);
    if (const Node* transpose = matcher.maker(key, "Transpose")) {
        order = matcher.permutation(*transpose);
        key = transpose->input(0);
    }
    std::swap(order.back(), order[order.size() - 2]);
    return ops::Transpose(graph).data(key).perm(order).build();
}

ValueId withOneHead(GraphWriter& graph, ValueId value) {
    return ops::Unsqueeze(graph).data(value).axes(graph.ints({1}, "axes")).build();
}

/// All the steps as one tensor that is added to the scores. `dims` gets its shape.
ValueId combinedMask(const IdiomMatcher& matcher, GraphWriter& graph, const AttentionParts& parts, Formulas& dims) {
    const int type = matcher.type(parts.query);
    ValueId total;
    for (const MaskStep& step : parts.masks) {
        dims = total ? broadcast(dims, matcher.dims(step.value)) : matcher.dims(step.value);
        if (step.fill) {
            const ValueId kept = total ? total : graph.scalar(type, 0, "kept");
            const ValueId fill = graph.scalar(type, *step.fill, "fill");
            const ValueId ifTrue = step.fillsWhereTrue ? fill : kept;
            const ValueId ifFalse = step.fillsWhereTrue ? kept : fill;
            total = ops::Where(graph).condition(step.value).X(ifTrue).Y(ifFalse).build();
            continue;
        }
        ValueId added = step.value;
        if (step.factor != 1)
            added = ops::Mul(graph).A(added).B(graph.scalar(type, step.factor, "factor")).build();
        total = total ? ops::Add(graph).A(total).B(added).build() : added;
    }
    return total;
}

/// The mask with a row for each query and a column for each key. The operands have their rank 4 by now.
ValueId maskForOp(FusionWriter& writer, GraphWriter& graph, const AttentionParts& parts,
                  const AttentionOperands& operands) {
    const Formulas matrix{sizeFromEnd(operands.queryDims, 2), sizeFromEnd(operands.keyDims, 2)};
    const auto make = [&] {
        Formulas dims;
        ValueId mask = combinedMask(writer.matcher(), graph, parts, dims);
        if (operands.layout == HeadLayout::OneHead && dims.size() == 3)
            mask = withOneHead(graph, mask);
        if (sizeFromEnd(dims, 2).is(matrix[0]) && sizeFromEnd(dims, 1).is(matrix[1]))
            return mask;
        const std::vector sizes{FusionWriter::sizeOf(graph, operands.query, 2, matrix[0]),
                                FusionWriter::sizeOf(graph, operands.key, 2, matrix[1])};
        const ValueId shape = ops::Concat(graph).inputs(sizes).axis(0).build();
        return ops::Expand(graph).input(mask).shape(shape).build();
    };
    const MaskStep& first = parts.masks.front();
    const bool isShareable =
        parts.masks.size() == 1 && !first.fill && first.factor == 1 && operands.layout != HeadLayout::OneHead;
    return isShareable ? writer.shared(first.value, matrix, make) : make();
}

/// Gives the op's result the three axes that the idiom's had.
ValueId foldHeads(const IdiomMatcher& matcher, GraphWriter& graph, const AttentionParts& parts, HeadLayout layout,
                  ValueId result, ValueId output) {
    if (layout == HeadLayout::OneHead)
        return ops::Squeeze(graph).data(result).axes(graph.ints({1}, "axes")).build(output);
    const Formulas query = matcher.dims(parts.query);
    const std::vector sizes{FusionWriter::sizeOf(graph, parts.query, 0, query[0]),
                            FusionWriter::sizeOf(graph, result, 2, query[1]),
                            FusionWriter::sizeOf(graph, result, 3, matcher.dims(parts.value).back())};
    const ValueId shape = ops::Concat(graph).inputs(sizes).axis(0).build();
    return ops::Reshape(graph).data(result).shape(shape).allowzero(1).build(output);
}

} // namespace

std::string fuseAttention(FusionWriter& writer, const Idiom& idiom) {
    const auto& parts = std::get<AttentionParts>(idiom.parts);
    const IdiomMatcher& matcher = writer.matcher();
    AttentionOperands operands = operandsOf(matcher, parts);
    if (std::string obstacle = attentionObstacle(writer, idiom, operands); !obstacle.empty())
        return obstacle;
    const bool isMaskedByHead = operands.layout != HeadLayout::OneHead && hasMaskForEachHead(matcher, parts);
    if (isMaskedByHead && operands.keyDims[1].is(1) && !operands.queryDims[1].is(1))
        return "its heads share their keys and have masks of their own, which ONNX Runtime refuses";
    if (!isMaskedByHead && !parts.isKeyTransposed && !needsTransposes(parts))
        takeOffRepeats(writer, operands);

    GraphWriter graph = writer.insteadOf(idiom);
    operands.query = transposedTo(graph, operands.query, parts.queryOrder);
    operands.key = transposedTo(graph, operands.key, parts.keyOrder);
    operands.value = transposedTo(graph, operands.value, parts.valueOrder);
    if (parts.isKeyTransposed)
        operands.key = untransposedKey(matcher, graph, operands.key);
    if (operands.layout == HeadLayout::OneHead)
        for (ValueId* operand : {&operands.query, &operands.key, &operands.value})
            *operand = withOneHead(graph, *operand);
    const ValueId mask = parts.masks.empty() ? ValueId{} : maskForOp(writer, graph, parts, operands);

    // The last node that is written makes the idiom's output.
    const bool guardsNan = parts.turnsNanToZero && mask;
    const ValueId foldedOutput = parts.outputOrder.empty() ? idiom.output : ValueId{};
    const ValueId unfoldedOutput = operands.layout == HeadLayout::Separate ? foldedOutput : ValueId{};
    ValueId result = ops::Attention(graph)
                         .Q(operands.query)
                         .K(operands.key)
                         .V(operands.value)
                         .attn_mask(mask)
                         .scale(static_cast<float>(parts.scale))
                         .build(guardsNan ? ValueId{} : unfoldedOutput);
    const int type = matcher.type(parts.query);
    if (parts.softmaxType == dtype::float32 && type != dtype::float32)
        changeNode(writer.transaction(), matcher.model().producer(result), [](onnx::NodeProto& node) {
            putAttribute(node, onnx::MakeAttribute("softmax_precision", std::int64_t{dtype::float32}));
        });
    if (guardsNan) {
        const ValueId isNan = ops::IsNaN(graph).X(result).build();
        result = ops::Where(graph).condition(isNan).X(graph.scalar(type, 0, "zero")).Y(result).build(unfoldedOutput);
    }
    if (operands.layout != HeadLayout::Separate)
        result = foldHeads(matcher, graph, parts, operands.layout, result, foldedOutput);
    transposedTo(graph, result, parts.outputOrder, idiom.output);
    return {};
}

} // namespace graft
