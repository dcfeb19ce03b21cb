#include "core/surgery/qdq_pairs.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"
#include "core/surgery/constants.h"
#include "core/surgery/pair_clipping.h"
#include "core/surgery/rewiring.h"

#include <onnx_builders.h>

#include <cmath>

namespace graft {
namespace {

/// ONNX's, or the runtime's of the same name.
bool isOp(const Model& model, NodeId id, std::string_view op) {
    return id && model.node(id).opType() == op && model.node(id).input(0) && !model.node(id).outputs.empty();
}

/// The reals that a pair lets through.
struct Range {
    double lowest = 0;
    double highest = 0;
    double step = 0;
};

/// None unless it has one constant scale and an integer type.
std::optional<Range> rangeOf(const Model& model, const Shapes& shapes, const Node& dequantise) {
    const std::optional<Tensor> scale = smallConstant(model, dequantise.input(1), 1);
    const std::optional<Tensor> zero = smallConstant(model, dequantise.input(2), 1);
    const ElementType& type = elementType(zero ? zero->type : elementTypeOf(shapes.type(dequantise.input(0))));
    if (!scale || scale->count() != 1 || (dequantise.input(2) && (!zero || zero->count() != 1)) || !type.isInteger())
        return std::nullopt;
    const double least = type.kind == ElementType::Kind::Signed ? -std::ldexp(1, type.bits - 1) : 0;
    const double lowest = (least - (zero ? zero->numberAt(0) : 0)) * scale->numberAt(0);
    return Range{lowest, lowest + (std::ldexp(1, type.bits) - 1) * scale->numberAt(0), scale->numberAt(0)};
}

/// Quantisers fold an activation only into the pair after a node that computes new numbers of either sign. Other pairs
/// start at 0 because their data does.
bool mayHideActivation(const Model& model, const Shapes& shapes, ValueId value) {
    static const auto neverNegative = splitList("Relu Clip Sigmoid HardSigmoid Softmax Softplus Abs Exp Sqrt", ' ');
    static const auto signKeeping =
        splitList("MaxPool AveragePool GlobalAveragePool GlobalMaxPool ReduceMean Reshape Flatten Transpose Squeeze "
                  "Unsqueeze Slice Split Resize Pad Identity Concat Add Mul",
                  ' ');
    const NodeId producer = model.producer(value);
    if (!producer || isConstant(model, value) || std::ranges::contains(neverNegative, model.node(producer).opType()))
        return false;
    const Node& node = model.node(producer);
    const auto mayBeNegative = [&](ValueId input) {
        if (!input || elementType(elementTypeOf(shapes.type(input))).isInteger())
            return false;
        const NodeId before = model.producer(input);
        if (isOp(model, before, "DequantizeLinear"))
            return rangeOf(model, shapes, model.node(before)).value_or(Range{-1}).lowest < 0;
        return !before || !std::ranges::contains(neverNegative, model.node(before).opType());
    };
    const bool joins = node.is("Concat") || node.is("Add") || node.is("Mul");
    return !std::ranges::contains(signKeeping, node.opType()) ||
           (joins ? std::ranges::any_of(node.inputs, mayBeNegative) : mayBeNegative(node.input(0)));
}

/// A Relu where the range starts at 0, and a Clip where it is 0 to 6, 0 to 1 or -1 to 1. Returns `source` for any
/// other.
ValueId restoreActivation(GraphWriter& graph, ValueId source, const Range& range, const Model& model, NodeId quantise) {
    const auto isNear = [&range](double end, double number) { return std::abs(end - number) <= range.step; };
    const bool isUnit = isNear(range.highest, 1) && isNear(range.lowest, -1) &&
                        !isOp(model, model.producer(model.node(quantise).input(0)), "Tanh");
    if (range.lowest != 0 && !isUnit)
        return source;
    const int type = smallConstant(model, model.node(quantise).input(1)).value_or(Tensor()).type;
    for (const double top : {6.0, 1.0})
        if (isNear(range.highest, top))
            return ops::Clip(graph)
                .input(source)
                .min(graph.scalar(type, isUnit ? -1 : 0, "min"))
                .max(graph.scalar(type, top, "max"))
                .build();
    return ops::Relu(graph).X(source).build();
}

} // namespace

bool startsQdqPair(const Model& model, NodeId id) {
    return isOp(model, id, "QuantizeLinear") &&
           std::ranges::any_of(model.uses(model.node(id).outputs.front()),
                               [&model](const Use& use) { return isOp(model, use.node, "DequantizeLinear"); });
}

void removeQdqPairs(Rewrite& work, std::span<const NodeId> nodes, Clipping restored) {
    const Model old = work.model;
    const Shapes& shapes = work.shapes();
    std::map<NodeId, std::set<NodeId>> pairs;
    for (const NodeId id : nodes) {
        const NodeId first = isOp(old, id, "DequantizeLinear") ? old.producer(old.node(id).input(0)) : id;
        if (!startsQdqPair(old, first))
            fail("{} is not one of a QuantizeLinear and DequantizeLinear pair.", describe(old, id));
        for (const Use& use : old.uses(old.node(first).outputs.front()))
            if (isOp(old, use.node, "DequantizeLinear") && (id == first || id == use.node))
                pairs[first].insert(use.node);
    }
    std::size_t clipped = 0;
    for (const auto& [first, seconds] : pairs) {
        const std::optional<Range> range = rangeOf(old, shapes, old.node(*seconds.begin()));
        for (const NodeId second : seconds)
            if (const auto own = rangeOf(old, shapes, old.node(second)), theirs = rangeOf(old, shapes, old.node(first));
                own && theirs && own->step != theirs->step)
                fail("{} and {} have different scales, so together they do more than round.", describe(old, first),
                     describe(old, second));
        ValueId source = work.model.node(first).input(0);
        const ValueId unclipped = source;
        GraphWriter graph = GraphWriter::before(work.transaction, first);
        if (restored == Clipping::All)
            source = clipAsPair(graph, source, old, shapes, first);
        else if (range && mayHideActivation(old, shapes, old.node(first).input(0)))
            source = restoreActivation(graph, source, *range, old, first);
        clipped += source == unclipped ? 0 : 1;
        for (const NodeId second : seconds) {
            const Node node = work.model.node(second);
            work.transaction.erase(second);
            const bool passesName = !work.model.returnedBy(node.outputs.front()).empty();
            replaceValue(work.transaction, node.outputs.front(), source);
            if (passesName && !work.model.isDefined(source))
                source = node.outputs.front();
            dropUnusedUpstream(work.transaction, node.inputs);
        }
    }
    work.note("Removed {}, and restored the clipping of {} of them.", counted(pairs.size(), "pair"), clipped);
}

} // namespace graft
