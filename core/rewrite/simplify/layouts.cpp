// Merges the nodes that only rearrange elements: reshapes and Transposes.

#include "core/base/text.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"
#include "core/tensor/stored_data.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx_builders.h>

namespace graft {
namespace {

Dims orderOf(const Node& transpose) {
    const onnx::AttributeProto* order = transpose.attribute("perm");
    const bool isValid = order && std::ranges::is_permutation(order->ints(), std::views::iota(0, order->ints_size()));
    return transpose.is("Transpose") && isValid ? Dims(std::from_range, order->ints()) : Dims();
}

/// Whether the node leaves the elements in their order. A Transpose does if it moves only axes of size 1.
bool onlyReshapes(const Simplifier& on, const Node& node) {
    if (!node.is("Transpose"))
        return node.is("Reshape") || node.is("Flatten") || node.is("Squeeze") || node.is("Unsqueeze");
    const Formulas dims = on.dimsOf(node.input(0)).value_or(Formulas());
    Dims order = orderOf(node);
    if (order.empty() || order.size() != dims.size())
        return false;
    std::erase_if(order, [&dims](std::int64_t axis) { return dims[axis].is(1); });
    return std::ranges::is_sorted(order);
}

/// ONNX Runtime's tools know attention by the two Unsqueezes that its mask goes through, and fuse none without.
bool widensMask(const Simplifier& on, const Node& node, const Node& first) {
    return node.is("Unsqueeze") && first.is("Unsqueeze") && on.model.isInput(first.input(0)) &&
           on.dimsOf(first.input(0)).value_or(Formulas()).size() == 2 &&
           elementType(elementTypeOf(on.shapes().type(first.input(0)))).isInteger();
}

void becomeReshape(Simplifier& on, NodeId id, ValueId source, const Dims& target) {
    const ValueId output = on.model.node(id).outputs.front();
    GraphWriter graph = GraphWriter::insteadOf(on.transaction, id);
    ops::Reshape(graph).data(source).shape(graph.ints(target, "shape")).build(output);
}

void mergeReshapes(Simplifier& on, NodeId id, const Node& node, const Node& first) {
    const std::optional<Formulas> given = node.is("Reshape") ? on.elementsIn(node.input(1)) : std::nullopt;
    if (const std::optional<Dims> target = on.reshapeTarget(first.input(0), node.outputs.front()))
        becomeReshape(on, id, first.input(0), *target);
    else if (given && std::ranges::none_of(*given, [&on](const Formula& size) { return on.mayBeZero(size); }))
        on.transaction.setInput(id, 0, first.input(0));
}

/// The order of one Transpose that does what the two do. Empty unless both are Transposes.
Dims combinedOrder(const Node& first, const Node& second) {
    const Dims inner = orderOf(first);
    Dims order = orderOf(second);
    if (inner.size() != order.size())
        return {};
    for (std::int64_t& axis : order)
        axis = inner[axis];
    return order;
}

/// Whether `node` gives back what `first` was given.
bool undoes(const Simplifier& on, const Node& node, const Node& first) {
    if (const Dims order = combinedOrder(first, node); !order.empty())
        return std::ranges::is_sorted(order);
    const std::optional<Formulas> from = on.dimsOf(first.input(0));
    const std::optional<Formulas> to = on.dimsOf(node.outputs.front());
    return onlyReshapes(on, first) && onlyReshapes(on, node) && from && to &&
           std::ranges::equal(*from, *to, &Formula::is);
}

/// For each axis of `fine`, the axis of `coarse` that it is a part of. None unless `fine` only splits those.
std::optional<Dims> parentAxes(const Dims& fine, const Dims& coarse) {
    Dims parents;
    std::size_t axis = 0;
    std::int64_t left = coarse.front();
    for (const std::int64_t size : fine) {
        while (size > 1 && left == 1 && axis + 1 < coarse.size())
            left = coarse[++axis];
        if (size <= 0 || left % size != 0)
            return std::nullopt;
        left /= size;
        parents.push_back(static_cast<std::int64_t>(axis));
    }
    return parents;
}

/// The places of `parents`, in the order of the key that each parent has.
Dims sortedByParent(const Dims& parents, const std::function<std::int64_t(std::int64_t)>& keyOf) {
    Dims axes(std::from_range, std::views::iota(std::int64_t{0}, std::ssize(parents)));
    std::ranges::stable_sort(axes, {}, [&](std::int64_t axis) { return keyOf(parents[axis]); });
    return axes;
}

Dims picked(const Dims& items, const Dims& places) {
    return {std::from_range, places | std::views::transform([&items](std::int64_t place) { return items[place]; })};
}

Dims inverseOf(const Dims& order) {
    Dims inverse(order.size());
    for (const auto& [place, axis] : std::views::enumerate(order))
        inverse[axis] = place;
    return inverse;
}

/// A reshape between two Transposes that only splits axes can come first, and one that only merges them last.
void mergeTransposesAround(Simplifier& on, NodeId id, const Node& node, NodeId middleId) {
    const Node middle = on.model.node(middleId);
    const NodeId firstId = on.soleFeeder(middle.input(0), middleId);
    if (!firstId)
        return;
    const ValueId source = on.model.node(firstId).input(0);
    const ValueId output = node.outputs.front();
    const Dims inner = orderOf(on.model.node(firstId));
    const Dims outer = orderOf(node);
    const Dims before = numbersOf(on.dimsOf(middle.input(0))).value_or(Dims());
    const Dims after = numbersOf(on.dimsOf(node.input(0))).value_or(Dims());
    if (inner.empty() || outer.empty() || before.size() != inner.size() || after.size() != outer.size())
        return;
    if (const std::optional<Dims> parents = parentAxes(after, before)) {
        const Dims stored = sortedByParent(*parents, [&inner](std::int64_t axis) { return inner[axis]; });
        GraphWriter graph = GraphWriter::insteadOf(on.transaction, id);
        const ValueId split =
            ops::Reshape(graph).data(source).shape(graph.ints(picked(after, stored), "shape")).build();
        ops::Transpose(graph).data(split).perm(picked(inverseOf(stored), outer)).build(output);
    } else if (const std::optional<Dims> groups = parentAxes(before, after)) {
        const Dims places = inverseOf(outer);
        const Dims moved = sortedByParent(*groups, [&places](std::int64_t axis) { return places[axis]; });
        GraphWriter graph = GraphWriter::insteadOf(on.transaction, id);
        const ValueId apart = ops::Transpose(graph).data(source).perm(picked(inner, moved)).build();
        ops::Reshape(graph).data(apart).shape(graph.ints(picked(after, outer), "shape")).build(output);
    }
}

Dims withoutOnes(Dims dims) {
    std::erase(dims, 1);
    return dims;
}

/// Of the reshapes before and after a Transpose, one that only adds or drops axes of size 1 is not needed.
void dropReshapeAroundTranspose(Simplifier& on, NodeId id, const Node& node, NodeId middleId) {
    const Node middle = on.model.node(middleId);
    const NodeId firstId = on.soleFeeder(middle.input(0), middleId);
    if (!firstId || !onlyReshapes(on, on.model.node(firstId)))
        return;
    const ValueId source = on.model.node(firstId).input(0);
    const Dims from = numbersOf(on.dimsOf(source)).value_or(Dims());
    const Dims inner = numbersOf(on.dimsOf(middle.input(0))).value_or(Dims());
    const Dims to = numbersOf(on.dimsOf(node.outputs.front())).value_or(Dims());
    Dims order = orderOf(middle);
    if (from.empty() || to.empty() || order.empty() || order.size() != inner.size() || elementCount(to) == 0)
        return;
    // Both orders are of the axes that are longer than 1.
    std::erase_if(order, [&inner](std::int64_t axis) { return inner[axis] == 1; });
    const Dims backOrder = sortedByParent(order, std::identity());
    const auto arranged = [](const Dims& dims, const Dims& orderOfLong) {
        Dims axes;
        Dims longAxes;
        for (const auto& [axis, size] : std::views::enumerate(dims))
            (size == 1 ? axes : longAxes).push_back(axis);
        axes.append_range(picked(longAxes, orderOfLong));
        return axes;
    };
    const bool dropsFirst = withoutOnes(from) == withoutOnes(inner);
    if (!dropsFirst && withoutOnes(to) != picked(inner, order))
        return;
    GraphWriter graph = GraphWriter::insteadOf(on.transaction, id);
    if (dropsFirst) {
        const ValueId moved = ops::Transpose(graph).data(source).perm(arranged(from, inverseOf(backOrder))).build();
        ops::Reshape(graph).data(moved).shape(graph.ints(to, "shape")).build(node.outputs.front());
    } else {
        const Dims stored = arranged(to, backOrder);
        const ValueId split = ops::Reshape(graph).data(source).shape(graph.ints(picked(to, stored), "shape")).build();
        ops::Transpose(graph).data(split).perm(inverseOf(stored)).build(node.outputs.front());
    }
}

/// The nodes that make `value` element by element out of the result of one reshape, in their order and with that
/// reshape first. Empty unless they are all that reads it, and nothing else reads theirs.
std::vector<NodeId> elementwiseRegion(const Simplifier& on, ValueId value, NodeId reader) {
    static const auto elementwise =
        splitList("Add Sub Mul Div Pow Neg Abs Sqrt Erf Tanh Sigmoid Relu LeakyRelu Gelu HardSwish Clip Cast", ' ');
    constexpr std::size_t maxNodes = 16;
    const Model& model = on.model;
    std::vector<NodeId> nodes;
    NodeId entry;
    for (std::vector pending{value}; !pending.empty() && nodes.size() <= maxNodes;) {
        const ValueId next = pending.back();
        pending.pop_back();
        const NodeId id = next ? model.producer(next) : NodeId{};
        if (!next || std::ranges::contains(nodes, id) ||
            (isFixed(model, next) && storedShape(model, next).dims.empty()))
            continue;
        if (!id || model.node(id).graph != model.node(reader).graph || !model.node(id).domain().empty())
            return {};
        if (std::ranges::contains(elementwise, model.node(id).opType()))
            pending.append_range(model.node(id).inputs);
        else if (entry || !onlyReshapes(on, model.node(id)))
            return {};
        else
            entry = id;
        nodes.push_back(id);
    }
    const auto staysInside = [&](NodeId id) {
        const auto isInside = [&](const Use& use) {
            return use.node == reader || std::ranges::contains(nodes, use.node);
        };
        const ValueId output = model.node(id).outputs.front();
        return model.returnedBy(output).empty() && std::ranges::all_of(model.uses(output), isInside);
    };
    if (!entry || nodes.size() > maxNodes || !std::ranges::all_of(nodes, staysInside))
        return {};
    std::ranges::sort(nodes, {}, [&model](NodeId id) { return model.node(id).order; });
    return nodes;
}

/// What works element by element between two reshapes can do so in the shape before the first.
void dropReshapeBeforeElementwise(Simplifier& on, NodeId id, const Node& node) {
    const std::vector<NodeId> region = elementwiseRegion(on, node.input(0), id);
    if (region.size() < 2)
        return;
    const Node entry = on.model.node(region.front());
    const std::optional<Dims> target = on.reshapeTarget(entry.input(0), node.outputs.front());
    if (!target)
        return;
    // The values get other shapes, so they are new ones.
    std::map<ValueId, ValueId> successors{{entry.outputs.front(), entry.input(0)}};
    for (const NodeId inner : region | std::views::drop(1)) {
        const Node old = on.model.node(inner);
        for (const auto& [slot, input] : std::views::enumerate(old.inputs))
            if (successors.contains(input))
                on.transaction.setInput(inner, slot, successors.at(input));
        successors[old.outputs.front()] = addOutputValue(on.transaction, inner, 0);
        on.transaction.setOutput(inner, 0, successors.at(old.outputs.front()));
    }
    becomeReshape(on, id, successors.at(node.input(0)), *target);
}

/// A reduction keeps the axes that the next node would put back.
bool keepReducedAxes(Simplifier& on, NodeId id, const Node& node, NodeId firstId) {
    const Node first = on.model.node(firstId);
    const std::optional<Dims> axes = first.attribute("axes") ? Dims(std::from_range, first.attribute("axes")->ints())
                                                             : constantInts(on.model, first.input(1));
    Formulas kept = on.dimsOf(first.input(0)).value_or(Formulas());
    if (!first.opType().starts_with("Reduce") || !axes || axes->empty() || kept.empty())
        return false;
    for (const std::int64_t axis : *axes)
        kept[axisIndex(axis, kept.size()).value_or(0)] = 1;
    if (!std::ranges::equal(kept, on.dimsOf(node.outputs.front()).value_or(Formulas()), &Formula::is))
        return false;
    on.transaction.erase(id);
    changeNode(on.transaction, firstId, [](onnx::NodeProto& proto) { eraseAttribute(proto, "keepdims"); });
    on.transaction.setOutput(firstId, 0, node.outputs.front());
    return true;
}

/// A linear layer between two reshapes can take its rows in a matrix, and is then one Gemm.
bool mergeLayerIntoGemm(Simplifier& on, NodeId id, const Node& node, NodeId sumId) {
    const Node sum = on.model.node(sumId);
    const std::size_t biasSlot = sum.is("Add") && isFixed(on.model, sum.input(0)) ? 0 : 1;
    const NodeId productId = sum.is("Add") ? on.soleFeeder(sum.input(1 - biasSlot), sumId) : NodeId{};
    if (!productId || !on.model.node(productId).is("MatMul"))
        return false;
    const Node product = on.model.node(productId);
    const NodeId reshapeId = on.soleFeeder(product.input(0), productId);
    const Dims weight = numbersOf(on.dimsOf(product.input(1))).value_or(Dims());
    const Dims result = numbersOf(on.dimsOf(node.outputs.front())).value_or(Dims());
    if (!reshapeId || !onlyReshapes(on, on.model.node(reshapeId)) || weight.size() != 2 || result.empty() ||
        elementCount(result) == 0 || weight.front() == 0 ||
        numbersOf(on.dimsOf(sum.input(biasSlot))) != Dims{weight.back()} ||
        elementTypeOf(on.shapes().type(node.input(0))) != dtype::float32)
        return false;
    GraphWriter graph = GraphWriter::before(on.transaction, id);
    const ValueId source = on.model.node(reshapeId).input(0);
    const ValueId rows = ops::Reshape(graph).data(source).shape(graph.ints({-1, weight.front()}, "shape")).build();
    becomeReshape(on, id, ops::Gemm(graph).A(rows).B(product.input(1)).C(sum.input(biasSlot)).build(), result);
    return true;
}

void mergeWithFeeder(Simplifier& on, NodeId id, const Node& node) {
    const NodeId firstId = on.feeder(node.input(0), id);
    if (!firstId)
        return;
    const Node first = on.model.node(firstId);
    if (undoes(on, node, first) && on.canReplace(node.outputs.front(), first.input(0))) {
        on.bypass(id, first.input(0));
        return;
    }
    if (!on.soleFeeder(node.input(0), id))
        return;
    if (const Dims order = combinedOrder(first, node); !order.empty()) {
        changeNode(on.transaction, id,
                   [&order](onnx::NodeProto& proto) { putAttribute(proto, onnx::MakeAttribute("perm", order)); });
        on.transaction.setInput(id, 0, first.input(0));
        return;
    }
    // Older opsets have no broadcasting, and shapes as attributes.
    if (opsetOf(on.model, node.graph, "") < 7)
        return;
    if (onlyReshapes(on, first) && !onlyReshapes(on, node))
        mergeTransposesAround(on, id, node, firstId);
    else if (onlyReshapes(on, first) && !widensMask(on, node, first))
        mergeReshapes(on, id, node, first);
    else if (first.is("Transpose") && !node.is("Transpose") && !onlyReshapes(on, first))
        dropReshapeAroundTranspose(on, id, node, firstId);
    else if (onlyReshapes(on, node) && !keepReducedAxes(on, id, node, firstId) &&
             !mergeLayerIntoGemm(on, id, node, firstId))
        dropReshapeBeforeElementwise(on, id, node);
}

} // namespace

void mergeLayouts(Simplifier& on) {
    on.forEachNode([&on](NodeId id, const Node& node) {
        if (node.is("Transpose") || onlyReshapes(on, node))
            mergeWithFeeder(on, id, node);
    });
}

} // namespace graft
