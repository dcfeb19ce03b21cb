#include "core/base/text.h"
#include "core/idioms/einsum_products.h"
#include "core/idioms/recognizers.h"
#include "core/model/topology.h"

namespace graft {
namespace {

/// The product of queries and keys, and what is done to it on the way to the Softmax.
struct ScoreChain {
    OrderedValue query;
    OrderedValue key;
    /// A MatMul takes the keys transposed.
    bool isKeyTransposed = false;
    double scale = 1;
    std::vector<MaskStep> masks;
    bool regroups = false;
    /// As that of an Idiom.
    std::string obstacle;

    void multiplyBy(double factor) {
        scale *= factor;
        for (MaskStep& mask : masks) {
            mask.factor *= factor;
            if (mask.fill)
                *mask.fill *= factor;
        }
    }
};

/// Whether both hold matrices of one shape, so that a Reshape between them only regroups the batch.
bool haveSameMatrices(const Formulas& a, const Formulas& b) {
    return sizeFromEnd(a, 1).is(sizeFromEnd(b, 1)) && sizeFromEnd(a, 2).is(sizeFromEnd(b, 2));
}

/// Where broadcasts by itself, so a condition need not be expanded to the shape of the scores.
ValueId unexpanded(const IdiomMatcher& matcher, ValueId condition, ValueId scores) {
    const Node* expand = matcher.maker(condition, "Expand");
    if (!expand)
        return matcher.source(condition);
    const Node* shape = matcher.maker(expand->input(1), "Shape");
    const bool readsScores = shape && shape->proto->attribute().empty() && matcher.isSame(shape->input(0), scores);
    const bool fitsScores = readsScores || areSameDims(matcher.dims(condition), matcher.dims(scores));
    return matcher.source(fitsScores ? expand->input(0) : condition);
}

std::optional<ScoreChain> readScores(const IdiomMatcher& matcher, ValueId scores, int stepsLeft);

std::optional<ScoreChain> readMaskedScores(const IdiomMatcher& matcher, const Node& node, int stepsLeft) {
    const bool replaces = node.is("Where");
    const std::size_t first = replaces ? 1 : 0;
    for (const std::size_t side : {0, 1}) {
        const ValueId scores = node.input(first + side);
        const ValueId other = matcher.source(node.input(first + 1 - side));
        MaskStep mask{.value = other, .factor = node.is("Sub") ? -1.0 : 1.0, .scores = scores};
        if (replaces) {
            mask.fill = matcher.scalar(other);
            mask.fillsWhereTrue = side == 1;
            mask.value = unexpanded(matcher, node.input(0), scores);
        }
        const bool negatesScores = node.is("Sub") && side == 1;
        if (!mask.value || replaces != mask.fill.has_value() || negatesScores)
            continue;
        if (std::optional<ScoreChain> chain = readScores(matcher, scores, stepsLeft)) {
            chain->masks.push_back(mask);
            return chain;
        }
    }
    return std::nullopt;
}

std::optional<ScoreChain> readProduct(const IdiomMatcher& matcher, const Node& node) {
    std::optional<ScoreChain> chain;
    if (node.is("MatMul"))
        chain = ScoreChain{.query = {node.input(0)}, .key = {node.input(1)}, .isKeyTransposed = true};
    else if (const std::optional<EinsumOfScores> einsum = readEinsumOfScores(matcher, node))
        chain = ScoreChain{.query = einsum->query, .key = einsum->key};
    return chain && matcher.isFromData(chain->key.value) ? chain : std::nullopt;
}

/// A step that ONNX's op is not given: a Tanh that caps the scores, or a Mul by a learned scale for each head.
std::optional<ScoreChain> readUnfusableStep(const IdiomMatcher& matcher, const Node& node, int stepsLeft) {
    const bool caps = node.is("Tanh");
    const bool isScaleFirst = !matcher.isFromData(node.input(0));
    if (!caps && !isScaleFirst && matcher.isFromData(node.input(1)))
        return std::nullopt;
    std::optional<ScoreChain> chain = readScores(matcher, node.input(isScaleFirst ? 1 : 0), stepsLeft);
    if (chain)
        chain->obstacle = caps ? "it caps its scores with a Tanh" : "its scale is not one fixed number";
    return chain;
}

std::optional<ScoreChain> readScores(const IdiomMatcher& matcher, ValueId scores, int stepsLeft) {
    const ScaledValue scaled = matcher.unscaled(scores);
    const Node* node = matcher.maker(scaled.value, "MatMul Einsum Cast Reshape Add Sub Where Tanh Mul");
    if (!node || stepsLeft == 0)
        return std::nullopt;
    std::optional<ScoreChain> chain;
    if (node->isOneOf("MatMul Einsum")) {
        chain = readProduct(matcher, *node);
    } else if (node->isOneOf("Tanh Mul")) {
        chain = readUnfusableStep(matcher, *node, stepsLeft - 1);
    } else if (node->is("Cast")) {
        if (matcher.isFloat(node->input(0)))
            chain = readScores(matcher, node->input(0), stepsLeft - 1);
    } else if (node->is("Reshape")) {
        if (haveSameMatrices(matcher.dims(node->input(0)), matcher.dims(node->output(0))))
            chain = readScores(matcher, node->input(0), stepsLeft - 1);
        if (chain)
            chain->regroups = true;
    } else {
        chain = readMaskedScores(matcher, *node, stepsLeft - 1);
    }
    if (chain)
        chain->multiplyBy(scaled.factor);
    return chain;
}

bool isOnLastAxis(const IdiomMatcher& matcher, const Node& softmax) {
    constexpr int firstOpsetWithLastAxisAsDefault = 13;
    const bool isOld = opsetOf(matcher.model(), softmax.graph, "") < firstOpsetWithLastAxisAsDefault;
    const std::int64_t axis = softmax.intAttribute("axis", isOld ? 1 : -1);
    return axis == -1 || axis + 1 == std::ssize(matcher.dims(softmax.input(0)));
}

/// The result of `Where(IsNaN(weights), 0, weights)`, if that is how the weights are used.
ValueId afterNanGuard(const IdiomMatcher& matcher, ValueId weights) {
    for (const Use& use : matcher.model().uses(weights)) {
        const Node& test = matcher.model().node(use.node);
        const Node* choice = test.is("IsNaN") ? matcher.soleUser(test.output(0), "Where") : nullptr;
        if (choice && matcher.scalar(choice->input(1)) == 0.0 && matcher.isSame(choice->input(2), weights))
            return choice->output(0);
    }
    return {};
}

bool swapsLastAxes(const IdiomMatcher& matcher, const Node& transpose) {
    Dims order = matcher.permutation(transpose);
    if (order.size() < 2)
        return false;
    std::swap(order[order.size() - 1], order[order.size() - 2]);
    return std::ranges::is_sorted(order);
}

/// The keys before their last two axes were swapped, if that was a step of its own. PyTorch's dynamo exporter folds
/// the batch and the heads into one axis around it.
ValueId untransposed(const IdiomMatcher& matcher, ValueId keys) {
    const Node* unfolding = matcher.maker(keys, "Reshape");
    const Node* transpose = matcher.maker(unfolding ? unfolding->input(0) : keys, "Transpose");
    if (!transpose || !swapsLastAxes(matcher, *transpose))
        return {};
    if (!unfolding)
        return matcher.source(transpose->input(0));

    const Node* folding = matcher.maker(transpose->input(0), "Reshape");
    Formulas dims = matcher.dims(keys);
    if (!folding || dims.size() != 4)
        return {};
    std::swap(dims[2], dims[3]);
    const bool keepsMatrices =
        areSameDims(dims, matcher.dims(folding->input(0))) && haveSameMatrices(dims, matcher.dims(folding->output(0)));
    return keepsMatrices ? matcher.source(folding->input(0)) : ValueId{};
}

/// Whether the keys are joined to those of earlier passes, which come in as an input.
bool usesCache(const IdiomMatcher& matcher, ValueId keys) {
    const Node* joining = matcher.maker(keys, "Concat");
    return joining && matcher.model().isInput(matcher.source(joining->input(0)));
}

std::string attentionDetails(const IdiomMatcher& matcher, const AttentionParts& parts) {
    const Formulas query = inOrder(matcher.dims(parts.query), parts.queryOrder);
    const ValueId sharedValues = beforeRepeatedHeads(matcher, parts.value);
    std::vector<std::string> details;
    if (query.size() == 4)
        details.push_back(formatted("{} heads of {}", sizeLabel(query[1]), sizeLabel(query[3])));
    else
        details.push_back(formatted("size {}", sizeLabel(query.back())));
    details.push_back(formatted("scale {:.3g}", parts.scale));
    if (!parts.masks.empty())
        details.emplace_back("masked");
    if (usesCache(matcher, sharedValues ? sharedValues : parts.value))
        details.emplace_back("cached");
    return joined(details, ", ");
}

/// The product of the Softmax's result and the values.
struct Weighting {
    EinsumOfValues operands;
    ValueId output;
    bool regroups = false;
};

std::optional<Weighting> readWeighting(const IdiomMatcher& matcher, ValueId weights) {
    if (const Node* cast = matcher.soleUser(weights, "Cast"); cast && matcher.isFloat(cast->output(0)))
        weights = cast->output(0);
    const Node* reshape = matcher.soleUser(weights, "Reshape");
    const bool regroups = reshape && haveSameMatrices(matcher.dims(weights), matcher.dims(reshape->output(0)));
    if (regroups)
        weights = reshape->output(0);
    const Node* product = matcher.soleUser(weights, "MatMul Einsum");
    if (!product)
        return std::nullopt;
    std::optional<EinsumOfValues> operands;
    if (product->is("Einsum"))
        operands = readEinsumOfValues(matcher, *product, weights);
    else if (matcher.isSame(product->input(0), weights))
        operands = EinsumOfValues{.value = {product->input(1)}};
    if (!operands)
        return std::nullopt;
    return Weighting{*operands, product->output(0), regroups};
}

} // namespace

ValueId uncutMask(const IdiomMatcher& matcher, ValueId mask) {
    const Node* slice = matcher.maker(mask, "Slice");
    return matcher.source(slice ? slice->input(0) : mask);
}

std::optional<Idiom> recognizeAttention(const IdiomMatcher& matcher, NodeId anchor) {
    constexpr int maxStepsToProduct = 8;
    const Node& softmax = matcher.model().node(anchor);
    const ValueId guarded = afterNanGuard(matcher, softmax.output(0));
    const std::optional<Weighting> weighting = readWeighting(matcher, guarded ? guarded : softmax.output(0));
    if (!weighting || !isOnLastAxis(matcher, softmax))
        return std::nullopt;
    std::optional<ScoreChain> chain = readScores(matcher, softmax.input(0), maxStepsToProduct);
    if (!chain)
        return std::nullopt;

    const ScaledValue query = matcher.unscaled(chain->query.value);
    const ScaledValue key = matcher.unscaled(chain->key.value);
    const ValueId plainKey = chain->isKeyTransposed ? untransposed(matcher, key.value) : key.value;
    const AttentionParts parts{.query = query.value,
                               .key = plainKey ? plainKey : key.value,
                               .value = matcher.source(weighting->operands.value.value),
                               .queryOrder = chain->query.order,
                               .keyOrder = chain->key.order,
                               .valueOrder = weighting->operands.value.order,
                               .outputOrder = weighting->operands.outputOrder,
                               .isKeyTransposed = !plainKey,
                               .scale = chain->scale * query.factor * key.factor,
                               .masks = std::move(chain->masks),
                               .regroupsScores = chain->regroups || weighting->regroups,
                               .turnsNanToZero = static_cast<bool>(guarded),
                               .softmaxType = matcher.type(softmax.output(0))};
    if (matcher.dims(parts.query).size() < 3 || !matcher.isFromData(parts.value))
        return std::nullopt;

    std::vector<ValueId> inputs{parts.query, parts.key, parts.value};
    for (const MaskStep& mask : parts.masks)
        inputs.push_back(uncutMask(matcher, mask.value));
    return matcher.withNodes({.kind = IdiomKind::Attention,
                              .output = weighting->output,
                              .anchor = anchor,
                              .details = attentionDetails(matcher, parts),
                              .obstacle = chain->obstacle,
                              .parts = parts},
                             inputs);
}

std::optional<Idiom> recognizeMask(const IdiomMatcher& matcher, ValueId mask) {
    constexpr std::size_t minNodes = 3;
    const Model& model = matcher.model();
    const NodeId last = model.producer(mask);
    if (!matcher.isPlain(last))
        return std::nullopt;
    std::optional<Idiom> idiom =
        matcher.withNodes({.kind = IdiomKind::AttentionMask, .output = mask, .anchor = last}, {});
    if (!idiom || idiom->nodes.size() < minNodes)
        return std::nullopt;

    for (const NodeId id : idiom->nodes) {
        const Node& node = model.node(id);
        // What a layer computes from data is a part of the network, and no mask.
        if (opKind(node.opType()) == OpKind::Layer && matcher.isFromData(node.output(0)))
            return std::nullopt;
        if (node.is("Gather") && matcher.isFloat(node.input(0)) && !matcher.isFromData(node.input(0)))
            idiom->kind = IdiomKind::PositionBias;
    }
    return idiom;
}

} // namespace graft
