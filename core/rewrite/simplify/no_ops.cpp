#include "core/base/text.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/surgery/constants.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

bool holdsOnly(const Model& model, ValueId id, double number) {
    const std::optional<Tensor> tensor = smallConstant(model, id, 1 << 12);
    return tensor && elementType(tensor->type).isReal() &&
           std::ranges::all_of(numbersIn(*tensor), [number](double each) { return each == number; });
}

bool keepsShape(const Simplifier& on, ValueId input, ValueId output) {
    const std::optional<Formulas> from = on.dimsOf(input);
    const std::optional<Formulas> to = on.dimsOf(output);
    return from && to && std::ranges::equal(*from, *to, &Formula::is);
}

/// The input that the node's first output equals, if any.
ValueId unchangedInput(const Simplifier& on, const Node& node) {
    const Model& model = on.model;
    const ValueId first = node.input(0);
    const auto ifSameShape = [&](ValueId input) {
        return keepsShape(on, input, node.outputs.front()) ? input : ValueId{};
    };
    const auto ints = [&node](const char* name) {
        return node.attribute(name) ? Dims(std::from_range, node.attribute(name)->ints()) : Dims();
    };
    const int type = elementTypeOf(on.shapes().type(first));
    bool isPlain = node.is("Identity") || (node.isOneOf("Concat Sum Max Min Mean") && node.inputs.size() == 1) ||
                   (node.is("Split") && node.outputs.size() == 1);
    if (node.is("Dropout"))
        isPlain = (!node.input(2) || holdsOnly(model, node.input(2), 0)) && opsetOf(model, node.graph, "") >= 7;
    else if (node.isOneOf("Cast CastLike"))
        isPlain = type != dtype::undefined && type == elementTypeOf(on.shapes().type(node.outputs.front()));
    else if (node.is("Transpose"))
        isPlain = node.attribute("perm") && std::ranges::is_sorted(ints("perm"));
    else if (node.is("Pad"))
        isPlain = node.input(1) ? holdsOnly(model, node.input(1), 0)
                                : node.attribute("pads") && std::ranges::all_of(ints("pads"), std::logical_not());
    else if (node.is("Tile"))
        isPlain = node.inputs.size() == 2 && holdsOnly(model, node.input(1), 1);
    if (isPlain)
        return first;
    if (node.isOneOf("Reshape Flatten Squeeze Expand") ||
        (node.is("Slice") && (!node.input(4) || holdsOnly(model, node.input(4), 1))))
        return ifSameShape(first);
    const double neutral = node.isOneOf("Mul Div Pow And") ? 1 : 0;
    if (node.isOneOf("Add Sub Mul Div Pow And Or") && holdsOnly(model, node.input(1), neutral))
        return ifSameShape(first);
    if (node.isOneOf("Add Mul And Or") && holdsOnly(model, first, neutral))
        return ifSameShape(node.input(1));
    if (node.is("Where") && (holdsOnly(model, first, 1) || holdsOnly(model, first, 0)))
        return ifSameShape(node.input(holdsOnly(model, first, 1) ? 1 : 2));
    return {};
}

} // namespace

void dropNoOps(Simplifier& on) {
    on.forEachNode([&on](NodeId id, const Node& node) {
        if (std::ranges::any_of(node.outputs | std::views::drop(1),
                                [&on](ValueId output) { return on.model.isUsed(output); }))
            return;
        if (const ValueId source = unchangedInput(on, node); on.canReplace(node.outputs.front(), source))
            on.bypass(id, source);
    });
}

} // namespace graft
