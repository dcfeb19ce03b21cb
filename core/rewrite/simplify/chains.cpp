#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx_builders.h>

namespace graft {
namespace {

void mergeCasts(Simplifier& on, NodeId id, const Node& node, const Node& first) {
    using enum ElementType::Kind;
    const ElementType& from = elementType(elementTypeOf(on.shapes().type(first.input(0))));
    const ElementType& via = elementType(elementTypeOf(on.shapes().type(node.input(0))));
    const bool losesNothing = (from.kind == Bool && via.isReal() && via.bits >= 16) ||
                              (from.kind == via.kind && from.isReal() && from.bits >= 16 && via.bits > from.bits);
    if (losesNothing && node.intAttribute("to", 0) != dtype::string)
        on.transaction.setInput(id, 0, first.input(0));
}

/// The number by which a Mul of float32 scales its first input, without changing its shape.
std::optional<double> factorOf(const Simplifier& on, const Node& node) {
    const bool isByConstant =
        node.is("Mul") && node.proto->attribute().empty() && node.input(1) && isFixed(on.model, node.input(1));
    const std::optional<Tensor> factor = isByConstant ? smallConstant(on.model, node.input(1), 1) : std::nullopt;
    if (!factor || factor->count() != 1 || factor->type != dtype::float32 ||
        factor->dims.size() > on.dimsOf(node.input(0)).value_or(Formulas()).size())
        return std::nullopt;
    return factor->numberAt(0);
}

/// 0 unless both are such Muls, and float32 holds the product of their factors.
double productOfFactors(const Simplifier& on, const Node& one, const Node& other) {
    const double product = factorOf(on, one).value_or(0) * factorOf(on, other).value_or(0);
    return std::isnormal(static_cast<float>(product)) ? product : 0;
}

void mergeFactors(Simplifier& on, NodeId id, const Node& node, const Node& first) {
    const double factor = productOfFactors(on, node, first);
    if (factor == 0)
        return;
    on.transaction.setInput(id, 0, first.input(0));
    on.transaction.setInput(id, 1, GraphWriter::before(on.transaction, id).scalar(dtype::float32, factor, "factor"));
    dropUnusedConstants(on.transaction, node.inputs);
}

/// PyTorch scales both the queries and the keys of attention. One factor on their product is a node less, and once the
/// factors are constants it is the only form that ONNX Runtime's tools know.
void scaleProductOnce(Simplifier& on, NodeId id, const Node& node) {
    const NodeId left = on.soleFeeder(node.input(0), id);
    const NodeId right = on.soleFeeder(node.input(1), id);
    const double factor = left && right ? productOfFactors(on, on.model.node(left), on.model.node(right)) : 0;
    // A much smaller factor may be there to keep the product from overflowing.
    constexpr double minFactor = 1e-3;
    if (factor < minFactor || opsetOf(on.model, node.graph, "") < 7)
        return;
    on.transaction.setInput(id, 0, on.model.node(left).input(0));
    on.transaction.setInput(id, 1, on.model.node(right).input(0));
    const ValueId unscaled = addOutputValue(on.transaction, id, 0);
    on.transaction.setOutput(id, 0, unscaled);
    GraphWriter graph = GraphWriter::after(on.transaction, unscaled);
    ops::Mul(graph).A(unscaled).B(graph.scalar(dtype::float32, factor, "factor")).build(node.outputs.front());
}

/// Whether the value goes once each of a few Slices that read it has been merged with the one that makes it.
bool isOnlySliced(const Model& model, ValueId id) {
    constexpr std::size_t maxUsers = 8;
    const auto isSlice = [&model](const Use& use) { return model.node(use.node).is("Slice"); };
    return model.returnedBy(id).empty() && model.uses(id).size() <= maxUsers &&
           std::ranges::all_of(model.uses(id), isSlice);
}

void mergeSlices(Simplifier& on, NodeId id, const Node& node, const Node& first) {
    std::array<Dims, 4> lists;
    for (const Node* slice : {&first, &node}) {
        const std::size_t count = constantInts(on.model, slice->input(1)).value_or(Dims()).size();
        for (std::size_t k = 0; k < lists.size(); ++k) {
            const std::optional<Dims> list =
                k == 3 && !slice->input(4) ? Dims(count, 1) : constantInts(on.model, slice->input(k + 1));
            if (!list || list->size() != count)
                return;
            lists[k].append_range(*list);
        }
    }
    const Dims& axes = lists[2];
    if (std::set(axes.begin(), axes.end()).size() != axes.size() ||
        std::ranges::any_of(axes, [](std::int64_t axis) { return axis < 0; }))
        return;
    on.transaction.setInput(id, 0, first.input(0));
    constexpr std::array roles{"starts", "ends", "axes", "steps"};
    for (std::size_t k = 0; k < lists.size(); ++k)
        on.transaction.setInput(id, k + 1, GraphWriter::before(on.transaction, id).ints(lists[k], roles[k]));
    dropUnusedConstants(on.transaction, node.inputs);
}

void mergeConcats(Simplifier& on, NodeId id, Node node) {
    std::vector<ValueId> inputs;
    for (const ValueId input : node.inputs) {
        const NodeId first = on.soleFeeder(input, id);
        const bool joins = first && on.model.node(first).is("Concat") &&
                           on.model.node(first).intAttribute("axis", 1) == node.intAttribute("axis", 1);
        inputs.append_range(joins ? on.model.node(first).inputs : std::vector{input});
    }
    if (std::exchange(node.inputs, inputs) != inputs)
        on.transaction.put(id, std::move(node));
}

void mergeIntoGemm(Simplifier& on, NodeId id, const Node& node) {
    for (const std::size_t slot : {0, 1}) {
        const NodeId product = on.soleFeeder(node.input(slot), id);
        if (!product || !on.model.node(product).is("MatMul") || opsetOf(on.model, node.graph, "") < 7 ||
            elementTypeOf(on.shapes().type(node.input(slot))) != dtype::float32)
            continue;
        const Node first = on.model.node(product);
        const auto dims = [&on](ValueId value) { return on.dimsOf(value).value_or(Formulas()); };
        if (dims(first.input(0)).size() != 2 || dims(first.input(1)).size() != 2 ||
            !std::ranges::equal(dims(node.input(slot)), dims(node.outputs.front()), &Formula::is))
            continue;
        GraphWriter graph = GraphWriter::insteadOf(on.transaction, id);
        ops::Gemm(graph).A(first.input(0)).B(first.input(1)).C(node.input(1 - slot)).build(node.outputs.front());
        return;
    }
}

} // namespace

void mergeChains(Simplifier& on) {
    mergeLayouts(on);
    on.forEachNode([&on](NodeId id, const Node& node) {
        const NodeId firstId = on.feeder(node.input(0), id);
        const Node first = firstId ? on.model.node(firstId) : node;
        const auto twice = [&](std::string_view op) { return firstId && node.is(op) && first.is(op); };
        if (node.is("Concat"))
            mergeConcats(on, id, node);
        else if (node.is("Add"))
            mergeIntoGemm(on, id, node);
        else if (node.is("MatMul"))
            scaleProductOnce(on, id, node);
        else if (twice("Slice") && isOnlySliced(on.model, node.input(0)))
            mergeSlices(on, id, node, first);
        else if (twice("Cast") && on.soleFeeder(node.input(0), id))
            mergeCasts(on, id, node, first);
        else if (twice("Mul") && on.soleFeeder(node.input(0), id))
            mergeFactors(on, id, node, first);
    });
}

} // namespace graft
