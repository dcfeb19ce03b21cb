#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/constants.h"
#include "core/rewrite/rewiring.h"
#include "core/rewrite/simplify/simplifier.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx_builders.h>

namespace graft {
namespace {

bool onlyReshapes(const Node& node) {
    return node.is("Reshape") || node.is("Flatten") || node.is("Squeeze") || node.is("Unsqueeze");
}

void mergeReshapes(Simplifier& on, NodeId id, const Node& node, const Node& first) {
    const std::optional<Formulas> given = node.is("Reshape") ? on.elementsIn(node.input(1)) : std::nullopt;
    if (const std::optional<Dims> target = on.reshapeTarget(first.input(0), node.outputs.front())) {
        GraphWriter graph = GraphWriter::insteadOf(on.transaction, id);
        ops::Reshape(graph).data(first.input(0)).shape(graph.ints(*target, "shape")).build(node.outputs.front());
    } else if (given && std::ranges::none_of(*given, [&on](const Formula& size) { return on.mayBeZero(size); })) {
        on.transaction.setInput(id, 0, first.input(0));
    }
}

void mergeTransposes(Simplifier& on, NodeId id, const Node& node, const Node& first) {
    const onnx::AttributeProto* inner = first.attribute("perm");
    const onnx::AttributeProto* outer = node.attribute("perm");
    if (!inner || !outer || !std::ranges::is_permutation(outer->ints(), std::views::iota(0, inner->ints_size())))
        return;
    Dims order;
    for (const std::int64_t axis : outer->ints())
        order.push_back(inner->ints(static_cast<int>(axis)));
    changeNode(on.transaction, id,
               [&order](onnx::NodeProto& proto) { putAttribute(proto, onnx::MakeAttribute("perm", order)); });
    on.transaction.setInput(id, 0, first.input(0));
}

void mergeCasts(Simplifier& on, NodeId id, const Node& node, const Node& first) {
    using enum ElementType::Kind;
    const ElementType& from = elementType(elementTypeOf(on.shapes().type(first.input(0))));
    const ElementType& via = elementType(elementTypeOf(on.shapes().type(node.input(0))));
    const bool losesNothing = (from.kind == Bool && via.isReal() && via.bits >= 16) ||
                              (from.kind == via.kind && from.isReal() && from.bits >= 16 && via.bits > from.bits);
    if (losesNothing && node.intAttribute("to", 0) != dtype::string)
        on.transaction.setInput(id, 0, first.input(0));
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
    on.forEachNode([&on](NodeId id, const Node& node) {
        const NodeId firstId = on.soleFeeder(node.input(0), id);
        const Node first = firstId ? on.model.node(firstId) : node;
        const auto twice = [&](std::string_view op) { return firstId && node.is(op) && first.is(op); };
        if (node.is("Concat"))
            mergeConcats(on, id, node);
        else if (node.is("Add"))
            mergeIntoGemm(on, id, node);
        else if (firstId && onlyReshapes(node) && onlyReshapes(first) && opsetOf(on.model, node.graph, "") >= 7)
            mergeReshapes(on, id, node, first);
        else if (twice("Transpose"))
            mergeTransposes(on, id, node, first);
        else if (twice("Cast"))
            mergeCasts(on, id, node, first);
        else if (twice("Slice"))
            mergeSlices(on, id, node, first);
    });
}

} // namespace graft
