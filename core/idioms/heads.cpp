// The idioms that arrange the heads of an attention, and give them their positions.

#include "core/idioms/recognizers.h"

namespace graft {
namespace {

/// Swaps the axes of the tokens and of the heads.
const Dims tokensAndHeadsSwapped{0, 2, 1, 3};
/// The same for keys, which are transposed at once.
const Dims keysTransposed{0, 2, 3, 1};

/// Whether `split` is [batch, tokens, heads, size], and `merged` has the last two axes as one.
bool areHeadsOf(const Formulas& split, const Formulas& merged) {
    return split.size() == 4 && !merged.empty() && merged.size() < 4 && merged.back().is(split[2] * split[3]);
}

std::string headsLabel(const Formulas& split) {
    return formatted("{} heads of {}", sizeLabel(split[2]), sizeLabel(split[3]));
}

/// One half of the last axis of a value.
struct Half {
    ValueId whole;
    bool isFirst = false;
};

std::optional<Half> halfOf(const IdiomMatcher& matcher, ValueId part) {
    const Node* node = matcher.maker(part, "Slice Split");
    if (!node)
        return std::nullopt;
    const ValueId whole = matcher.source(node->input(0));
    const Formulas dims = matcher.dims(whole);
    const std::int64_t size = sizeFromEnd(matcher.dims(part), 1).number().value_or(0);
    if (size == 0 || !sizeFromEnd(dims, 1).is(2 * size))
        return std::nullopt;
    // Since the last axis is halved, that is the axis which a Split or a Slice of one axis cuts.
    if (node->is("Split")) {
        if (node->outputs.size() != 2)
            return std::nullopt;
        return Half{whole, matcher.source(part) == node->output(0)};
    }
    const std::optional<Dims> starts = matcher.integers(*node, "starts", 1);
    const bool hasSteps = node->input(4) && matcher.integers(*node, "steps", 4) != Dims{1};
    if (hasSteps || (starts != Dims{0} && starts != Dims{size} && starts != Dims{-size}))
        return std::nullopt;
    return Half{whole, starts == Dims{0}};
}

/// The value that `joining` has rotated into (-second half, first half). Absent if it does something else.
ValueId rotatedValue(const IdiomMatcher& matcher, const Node& negation, const Node& joining) {
    if (joining.inputs.size() != 2 || !matcher.isSame(joining.input(0), negation.output(0)))
        return {};
    const std::optional<Half> second = halfOf(matcher, negation.input(0));
    const std::optional<Half> first = halfOf(matcher, joining.input(1));
    if (!first || !second || first->whole != second->whole || !first->isFirst || second->isFirst)
        return {};
    const std::int64_t axis = joining.intAttribute("axis", 0);
    const bool joinsLastAxis = axis == -1 || axis + 1 == std::ssize(matcher.dims(first->whole));
    return joinsLastAxis ? first->whole : ValueId{};
}

/// The value of whose last axis `part` has every second element, from the place `first`. Absent if it is none.
ValueId wholeOfEverySecond(const IdiomMatcher& matcher, ValueId part, std::int64_t first) {
    const Node* slice = matcher.maker(part, "Slice");
    if (!slice || matcher.integers(*slice, "starts", 1) != Dims{first} ||
        matcher.integers(*slice, "steps", 4) != Dims{2})
        return {};
    const bool halves = sizeFromEnd(matcher.dims(slice->input(0)), 1).is(sizeFromEnd(matcher.dims(part), 1) * 2);
    return halves ? matcher.source(slice->input(0)) : ValueId{};
}

/// A value whose elements have been turned by a right angle, two by two.
struct QuarterTurn {
    ValueId input;
    ValueId output;
    /// Each element is paired with its neighbor, and not with the one in the other half.
    bool isInterleaved = false;
};

/// `stack(-x[1::2], x[::2], -1)`, flattened to the shape of x.
QuarterTurn turnOfNeighbors(const IdiomMatcher& matcher, const Node& negation) {
    const Node* odd = matcher.soleUser(negation.output(0), "Unsqueeze");
    const Node* stacking = odd ? matcher.soleUser(odd->output(0), "Concat") : nullptr;
    if (!stacking || stacking->inputs.size() != 2 || !sizeFromEnd(matcher.dims(stacking->output(0)), 1).is(2))
        return {};
    const Node* even = matcher.maker(stacking->input(1), "Unsqueeze");
    const ValueId input = wholeOfEverySecond(matcher, negation.input(0), 1);
    if (!even || !input || wholeOfEverySecond(matcher, even->input(0), 0) != input)
        return {};
    for (const Use& use : matcher.model().uses(stacking->output(0))) {
        const Node& user = matcher.model().node(use.node);
        if (user.is("Reshape") && areSameDims(matcher.dims(user.output(0)), matcher.dims(input)))
            return {input, user.output(0), true};
    }
    return {};
}

QuarterTurn quarterTurnAt(const IdiomMatcher& matcher, const Node& negation) {
    if (const Node* joining = matcher.soleUser(negation.output(0), "Concat"))
        return {rotatedValue(matcher, negation, *joining), joining->output(0)};
    return turnOfNeighbors(matcher, negation);
}

/// Whether a table of angles has a row for each token, and the same rows for all heads of [batch, heads, tokens, size].
bool isAngleTableFor(const Formulas& table, const Formulas& input) {
    constexpr std::size_t headsFromEnd = 3;
    if (input.size() != 4 || table.size() < 2 || table.size() > 4 || !table.back().is(input.back()))
        return false;
    return table.size() < headsFromEnd || sizeFromEnd(table, headsFromEnd).is(1);
}

} // namespace

std::optional<Idiom> recognizeSplitHeads(const IdiomMatcher& matcher, NodeId anchor) {
    const Node& transpose = matcher.model().node(anchor);
    const Node* reshape = matcher.maker(transpose.input(0), "Reshape");
    const Dims order = matcher.permutation(transpose);
    if (!reshape || (order != tokensAndHeadsSwapped && order != keysTransposed))
        return std::nullopt;
    const Formulas split = matcher.dims(transpose.input(0));
    if (!areHeadsOf(split, matcher.dims(reshape->input(0))))
        return std::nullopt;
    return matcher.withNodes({.kind = IdiomKind::SplitHeads,
                              .output = transpose.output(0),
                              .anchor = matcher.model().producer(reshape->output(0)),
                              .details = headsLabel(split) + (order == keysTransposed ? ", transposed" : "")},
                             {matcher.source(reshape->input(0))});
}

std::optional<Idiom> recognizeMergeHeads(const IdiomMatcher& matcher, NodeId anchor) {
    const Node& transpose = matcher.model().node(anchor);
    if (matcher.permutation(transpose) != tokensAndHeadsSwapped)
        return std::nullopt;
    // Shape nodes often read the transposed value too, to work out the target of the Reshape.
    for (const Use& use : matcher.model().uses(transpose.output(0))) {
        const Node& user = matcher.model().node(use.node);
        if (!user.is("Reshape") || use.slot != 0 || !matcher.isPlain(use.node))
            continue;
        const Formulas split = matcher.dims(transpose.output(0));
        if (!areHeadsOf(split, matcher.dims(user.output(0))))
            break;
        return matcher.withNodes(
            {.kind = IdiomKind::MergeHeads, .output = user.output(0), .anchor = anchor, .details = headsLabel(split)},
            {matcher.source(transpose.input(0))});
    }
    return std::nullopt;
}

ValueId beforeRepeatedHeads(const IdiomMatcher& matcher, ValueId repeated) {
    const Node* merging = matcher.maker(repeated, "Reshape");
    const Node* expanding = merging ? matcher.maker(merging->input(0), "Expand") : nullptr;
    const Node* widening = expanding ? matcher.maker(expanding->input(0), "Unsqueeze Reshape") : nullptr;
    if (!widening)
        return {};
    const Formulas dims = matcher.dims(widening->input(0));
    const Formulas expanded = matcher.dims(expanding->output(0));
    if (dims.size() != 4 || expanded.size() != 5 || !expanded[2].number())
        return {};
    const Formula& times = expanded[2];
    const bool repeats =
        areSameDims(matcher.dims(widening->output(0)), Formulas{dims[0], dims[1], 1, dims[2], dims[3]}) &&
        areSameDims(expanded, Formulas{dims[0], dims[1], times, dims[2], dims[3]}) &&
        areSameDims(matcher.dims(repeated), Formulas{dims[0], dims[1] * times, dims[2], dims[3]});
    return repeats ? matcher.source(widening->input(0)) : ValueId{};
}

std::optional<Idiom> recognizeRepeatHeads(const IdiomMatcher& matcher, NodeId anchor) {
    const Node* merging = matcher.soleUser(matcher.model().node(anchor).output(0), "Reshape");
    const ValueId input = merging ? beforeRepeatedHeads(matcher, merging->output(0)) : ValueId{};
    if (!merging || !input)
        return std::nullopt;
    const ValueId output = merging->output(0);
    std::string details =
        formatted("{} to {} heads", sizeLabel(matcher.dims(input)[1]), sizeLabel(matcher.dims(output)[1]));
    return matcher.withNodes(
        {.kind = IdiomKind::RepeatHeads, .output = output, .anchor = anchor, .details = std::move(details)}, {input});
}

std::optional<Idiom> recognizeRotary(const IdiomMatcher& matcher, NodeId anchor) {
    const QuarterTurn turn = quarterTurnAt(matcher, matcher.model().node(anchor));
    const Node* sinTerm = turn.input ? matcher.soleUser(turn.output, "Mul") : nullptr;
    const Node* sum = sinTerm ? matcher.soleUser(sinTerm->output(0), "Add") : nullptr;
    const Node* cosTerm = sum ? matcher.maker(matcher.otherInput(*sum, sinTerm->output(0)), "Mul") : nullptr;
    if (!cosTerm)
        return std::nullopt;
    const ValueId input = turn.input;
    const RotaryParts rotary{input, matcher.otherInput(*cosTerm, input), matcher.otherInput(*sinTerm, turn.output)};
    if (!rotary.cos)
        return std::nullopt;

    const Formulas dims = matcher.dims(input);
    Idiom idiom{.kind = IdiomKind::Rotary,
                .output = sum->output(0),
                .anchor = anchor,
                .details = formatted("turns {} in {}", sizeLabel(dims.back()), turn.isInterleaved ? "pairs" : "halves"),
                .parts = rotary};
    if (turn.isInterleaved)
        idiom.obstacle = "it turns neighboring elements, and Graft fuses only the form that turns halves";
    else if (!isAngleTableFor(matcher.dims(rotary.cos), dims) || !isAngleTableFor(matcher.dims(rotary.sin), dims))
        idiom.obstacle = "its axes are not batch, heads, tokens and size, with the same angles for all heads";
    return matcher.withNodes(std::move(idiom), {input, rotary.cos, rotary.sin});
}

} // namespace graft
