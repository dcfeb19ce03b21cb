#include "core/surgery/opset/op_adapters.h"

#include "core/base/text.h"
#include "core/infer/dim_formulas.h"
#include "core/infer/fact.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/type_text.h"
#include "core/surgery/ceil_pools.h"
#include "core/surgery/constants.h"
#include "core/tensor/tensor_math.h"

#include <onnx_builders.h>

namespace graft {
namespace {

/// Whether each scale of a Resize may be below 1, and whether it may be above.
struct Scaling {
    bool mayShrink = true;
    bool mayGrow = true;
};

Scaling scalingOf(const Conversion& node, ValueId scales) {
    // An Upsample cannot shrink.
    if (node.model.node(node.id).is("Upsample"))
        return {false, true};
    std::vector<double> numbers;
    if (const std::optional<Tensor> constant = smallConstant(node.model, scales)) {
        numbers = numbersIn(*constant);
    } else {
        const Shared<Fact>& fact = node.shapes.fact(scales);
        const Elements elements = fact ? elementsOf(*fact).value_or(Elements(1)) : Elements(1);
        for (const Element& element : elements) {
            const std::optional<std::int64_t> whole = element.whole().number();
            if (!element.real && !whole)
                return {};
            numbers.push_back(element.real.value_or(static_cast<double>(whole.value_or(1))));
        }
    }
    return {std::ranges::any_of(numbers, [](double scale) { return scale < 1; }),
            std::ranges::any_of(numbers, [](double scale) { return scale > 1; })};
}

ValueId scalesFromSizes(Conversion& node) {
    const onnx::TensorShapeProto* from = shapeOf(node.shapes.type(node.input(0)));
    const onnx::TensorShapeProto* to = shapeOf(node.shapes.type(node.outputs.at(0)));
    std::vector<double> scales;
    for (int axis = 0; axis < node.knownRank(); ++axis) {
        const bool isKnown = to && to->dim_size() == node.rank;
        const std::int64_t size = from->dim(axis).dim_value();
        if (isKnown && size > 0 && to->dim(axis).has_dim_value() && to->dim(axis).dim_value() % size == 0)
            scales.push_back(static_cast<double>(to->dim(axis).dim_value()) / static_cast<double>(size));
        else if (isKnown && from->dim(axis).has_dim_param() && from->dim(axis).dim_param() == to->dim(axis).dim_param())
            scales.push_back(1);
        else
            fail("There it takes scales, and its sizes are not known to be whole multiples of its input's.");
    }
    return node.before().constant(numbersTensor(dtype::float32, scales, {node.rank}), "scales");
}

void castMask(Conversion& node, int oldType) {
    const ValueId old = node.outputs[1];
    node.outputs[1] = addOutputValue(node.transaction, node.id, 1);
    node.store();
    GraphWriter after = GraphWriter::after(node.transaction, node.outputs[1]);
    ops::Cast(after).input(node.outputs[1]).to(oldType).build(old);
}

bool usesMask(const Conversion& dropout) {
    return dropout.outputs.size() > 1 && dropout.outputs[1] && dropout.model.isUsed(dropout.outputs[1]);
}

/// A size that depends on data may be 0, and so may the length of a cache. Other sizes of inputs are 1 or more.
bool mayBeEmpty(const Formula& size) {
    const auto leastOf = [](const std::string& name) {
        const std::string lower = lowerCase(name);
        return isOpaque(name) || lower.contains("past") || lower.contains("cache") ? 0 : 1;
    };
    return size.valueAt(leastOf).value_or(0) == 0;
}

/// The runtime divides the last window of such a pool by the whole kernel up to opset 18, and from 19 on by the part of
/// it that lies on the input and its stated padding.
bool dividesOtherwiseFrom19(const Conversion& node) {
    return node.integer("ceil_mode", 0) != 0 && node.integer("count_include_pad", 0) != 0 &&
           !node.text("auto_pad", "").starts_with("SAME");
}

} // namespace

/// At opset 6 a vector of slopes has one for each channel.
void slopeToLastAxes(Conversion& prelu) {
    const onnx::TensorShapeProto* slope = shapeOf(prelu.shapes.type(prelu.input(1)));
    if (!slope)
        fail("That takes the rank of its slope, which is unknown.");
    if (slope->dim_size() != 1 || slope->dim(0).dim_value() == 1 || prelu.knownRank() <= 2)
        return;
    GraphWriter writer = prelu.before();
    const Dims axes(std::from_range, std::views::iota(1, prelu.rank - 1));
    prelu.setInput(1, ops::Unsqueeze(writer).data(prelu.input(1)).axes(writer.ints(axes)).build());
}

void maskToBooleans(Conversion& dropout) {
    if (usesMask(dropout))
        castMask(dropout, dropout.knownType());
}

void maskToFloats(Conversion& dropout) {
    if (usesMask(dropout))
        castMask(dropout, dtype::boolean);
}

void resizeToUpsample(Conversion& node) {
    if (scalingOf(node, node.input(1)).mayShrink)
        fail("There it cannot shrink, and its scales are not known to be 1 or more.");
    node.proto.set_op_type("Upsample");
}

void resizeTo10(Conversion& node) {
    const ValueId scales = node.input(3) ? scalesFromSizes(node) : node.input(2);
    const std::string mode = node.text("mode", "nearest");
    const Scaling scaling = scalingOf(node, scales);
    const std::string rounding = node.text("nearest_mode", "");
    const bool roundsAlike = (rounding == "floor" && !scaling.mayShrink) || (rounding == "ceil" && !scaling.mayGrow);
    if (node.text("coordinate_transformation_mode", "half_pixel") != "asymmetric" || mode == "cubic" ||
        (mode == "nearest" && !roundsAlike))
        fail("There it has only asymmetric coordinates, and is linear or rounds down where it grows and up where it "
             "shrinks.");
    node.proto.clear_attribute();
    node.set("mode", mode);
    node.inputs = {node.input(0), scales};
}

/// At opset 10 the runtime rounds down along an axis that grows and up along one that shrinks. Later versions round one
/// way, so doing both takes two nodes.
void resizeTo11(Conversion& node) {
    GraphWriter writer = node.before();
    ValueId data = node.input(0);
    ValueId scales = node.input(1);
    const Scaling scaling = scalingOf(node, scales);
    if (scaling.mayShrink && scaling.mayGrow && node.text("mode", "nearest") == "nearest") {
        const ValueId one = writer.scalar(dtype::float32, 1);
        const ValueId growing = ops::Max(writer).data_0({scales, one}).build();
        data = ops::Resize(writer)
                   .X(data)
                   .scales(growing)
                   .coordinate_transformation_mode("asymmetric")
                   .nearest_mode("floor")
                   .build();
        scales = ops::Min(writer).data_0({scales, one}).build();
    }
    node.set("coordinate_transformation_mode", std::string("asymmetric"));
    node.set("nearest_mode", std::string(scaling.mayShrink ? "ceil" : "floor"));
    node.inputs = {data, writer.constant({dtype::float32, {0}}, "roi"), scales};
}

/// Without `allowzero` a 0 in the target copies a size of the input. A -1 in its place comes to 0 for an empty input.
void reshapeTo13(Conversion& node) {
    if (node.integer("allowzero", 0) == 0)
        return;
    node.unset("allowzero");
    const Shared<Fact>& fact = node.shapes.fact(node.input(1));
    const std::optional<Dims> constant = constantInts(node.model, node.input(1));
    Formulas target = formulasOf(constant.value_or(Dims()));
    if (!constant)
        target.assign_range((fact ? elementsOf(*fact).value_or(Elements(1)) : Elements(1)) |
                            std::views::transform(&Element::whole));
    const onnx::TensorShapeProto* shape = shapeOf(node.shapes.type(node.input(0)));
    const Formulas from = shape ? readDims(*shape) : Formulas();
    bool mayCopyWrongly = false;
    for (std::size_t axis = 0; axis < target.size(); ++axis)
        mayCopyWrongly =
            mayCopyWrongly || (mayBeEmpty(target[axis]) && (axis >= from.size() || !from[axis].is(target[axis])));
    // ONNX allows no 0 beside a -1.
    if (!mayCopyWrongly || std::ranges::any_of(target, [](const Formula& size) { return size.is(-1); }))
        return;
    if (constant && std::ranges::count(*constant, 0) > 1)
        fail("There it cannot give a tensor with several empty axes.");
    GraphWriter writer = node.before();
    const ValueId isZero = ops::Equal(writer).A(node.input(1)).B(writer.scalar(dtype::int64, 0)).build();
    node.setInput(
        1, ops::Sub(writer).A(node.input(1)).B(ops::Cast(writer).input(isZero).to(dtype::int64).build()).build());
}

void averagePoolTo19(Conversion& node) {
    if (dividesOtherwiseFrom19(node))
        padInsteadOfCeil(node.proto);
}

/// The stated padding becomes part of the input, and what `ceil_mode` adds is not counted.
void averagePoolTo18(Conversion& node) {
    if (!dividesOtherwiseFrom19(node))
        return;
    const Dims stated = node.attribute("pads") ? Dims(std::from_range, node.attribute("pads")->ints()) : Dims();
    padInsteadOfCeil(node.proto);
    node.unset("count_include_pad");
    Dims added(std::from_range, node.attribute("pads")->ints());
    if (stated.size() != added.size() || std::ranges::all_of(stated, std::logical_not()))
        return;
    std::ranges::transform(added, stated, added.begin(), std::minus());
    node.set("pads", added);
    Dims pads = stated;
    // The batch and the channels get none.
    pads.insert(pads.begin() + std::ssize(stated) / 2, 2, 0);
    pads.insert(pads.begin(), 2, 0);
    GraphWriter writer = node.before();
    node.setInput(0, ops::Pad(writer).data(node.input(0)).pads(writer.ints(pads, "pads")).build());
}

} // namespace graft
