// What changed in each op of the default domain from one version to the next, beyond new attributes with defaults.

#include "core/base/text.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/literals.h"
#include "core/surgery/constants.h"
#include "core/surgery/opset/conversion.h"
#include "core/surgery/opset/op_adapters.h"

#include <onnx_builders.h>

#include <numeric>

namespace graft {
namespace {

using namespace std::string_literals;

bool isAmong(std::string_view names, std::string_view name) {
    return std::ranges::contains(splitList(names, ' '), name);
}

/// An attribute that became an input.
struct Move {
    /// Scalar: a scalar of the type of the first input. Count: an int that became a vector of one.
    enum class Form : std::uint8_t { Ints, Floats, Int, Count, Float, Scalar };

    std::string_view ops;
    int version;
    std::string attribute;
    std::size_t slot;
    Form form;
};

using enum Move::Form;

const std::vector<Move> moves{
    {"Upsample", 9, "scales", 1, Floats},
    {"Slice", 10, "starts", 1, Ints},
    {"Slice", 10, "ends", 2, Ints},
    {"Slice", 10, "axes", 3, Ints},
    {"TopK", 10, "k", 1, Count},
    {"Clip", 11, "min", 1, Scalar},
    {"Clip", 11, "max", 2, Scalar},
    {"Pad", 11, "pads", 1, Ints},
    {"Pad", 11, "value", 2, Scalar},
    {"Dropout", 12, "ratio", 1, Float},
    {"ReduceSum Squeeze Unsqueeze", 13, "axes", 1, Ints},
    {"Split", 13, "split", 1, Ints},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSumSquare", 18,
     "axes", 1, Ints},
    {"DFT", 20, "axis", 2, Int},
};

/// Inside a function: a Constant that takes the caller's attribute.
ValueId referenceAsInput(Conversion& node, GraphWriter& writer, const Move& move, onnx::AttributeProto attribute) {
    if (opsetOf(node.model, writer.graph(), "") < 12 || move.form == Count)
        node.integer(move.attribute, 0);
    attribute.set_name(formatted("value_{}", attributeTypeName(static_cast<AttributeType>(attribute.type()))));
    onnx::NodeProto constant;
    constant.set_op_type("Constant");
    *constant.add_attribute() = std::move(attribute);
    const ValueId value = node.model.node(writer.add(std::move(constant), {}, {{}})).outputs.front();
    return move.form == Scalar ? ops::Cast(writer).input(value).to(node.knownType()).build() : value;
}

void moveToInput(Conversion& node, const Move& move) {
    const onnx::AttributeProto* attribute = node.attribute(move.attribute);
    if (!attribute)
        return;
    GraphWriter writer = node.before();
    if (!attribute->ref_attr_name().empty()) {
        node.setInput(move.slot, referenceAsInput(node, writer, move, *attribute));
    } else {
        Tensor tensor = toTensor(constantFromAttribute(*attribute).value_or(onnx::TensorProto()));
        if (move.form == Scalar)
            tensor = scalarTensor(node.knownType(), attribute->f());
        if (move.form == Count)
            tensor.dims = {1};
        node.setInput(move.slot, writer.constant(tensor, move.attribute));
    }
    node.unset(move.attribute);
}

std::optional<Dims> inferredInts(const Shapes& shapes, ValueId id) {
    const std::optional<Elements> elements =
        elementTypeOf(shapes.type(id)) == dtype::int64 ? elementsOf(*shapes.fact(id)) : std::nullopt;
    return elements ? numbersOf(*elements | std::views::transform(&Element::whole) | std::ranges::to<Formulas>())
                    : std::nullopt;
}

void moveToAttribute(Conversion& node, const Move& move) {
    const ValueId input = node.input(move.slot);
    if (!input)
        return;
    std::optional<Tensor> tensor = smallConstant(node.model, input, 1 << 16);
    const std::optional<Dims> known = tensor ? constantInts(node.model, input) : inferredInts(node.shapes, input);
    if (!tensor && known)
        tensor = intsTensor(*known);
    const bool isList = move.form == Ints || move.form == Floats;
    if (!tensor || (!isList && tensor->count() != 1))
        fail("There its {} must be constant, and \"{}\" is computed. Fixed input sizes may make it so.", move.attribute,
             node.model.value(input).name);
    std::vector<float> reals(tensor->count());
    for (std::size_t i = 0; i < reals.size(); ++i)
        reals[i] = static_cast<float>(tensor->numberAt(i));
    if (move.form == Scalar && reals.front() != tensor->numberAt(0) && !std::isnan(reals.front()))
        fail("There its {} is a float32, which cannot hold {}.", move.attribute, tensor->textAt(0));
    const Dims wholes = known.value_or(Dims(reals.begin(), reals.end()));
    if (move.form == Floats)
        node.set(move.attribute, reals);
    else if (move.form == Float || move.form == Scalar)
        node.set(move.attribute, reals.front());
    else if (!isList)
        node.set(move.attribute, wholes.front());
    else if (!wholes.empty())
        node.set(move.attribute, wholes);
    node.setInput(move.slot, {});
}

void dropLegacyAttributes(Conversion& node) {
    if (const std::int64_t axis = node.integer("axis", -1); node.integer("broadcast", 0) != 0 && axis >= 0) {
        const onnx::TensorShapeProto* second = shapeOf(node.shapes.type(node.input(1)));
        if (!second)
            fail("That takes the rank of its second input, which is unknown.");
        Dims axes(static_cast<std::size_t>(std::max<std::int64_t>(node.knownRank() - axis - second->dim_size(), 0)));
        std::ranges::iota(axes, second->dim_size());
        GraphWriter writer = node.before();
        if (!axes.empty())
            node.setInput(1, ops::Unsqueeze(writer).data(node.input(1)).axes(writer.ints(axes)).build());
    }
    for (const char* name : {"axis", "broadcast", "is_test"})
        node.unset(name);
}

/// Before opset 13 these work on all axes from `axis` on as one.
void softmaxUp(Conversion& node) {
    const std::int64_t axis = node.integer("axis", 1);
    node.set("axis", axis);
    if (axis == -1 || (node.rank > 0 && axis == node.rank - 1))
        return;
    GraphWriter writer = node.before();
    const ValueId shape = ops::Shape(writer).data(node.input(0)).build();
    node.setInput(0, ops::Flatten(writer).input(node.input(0)).axis(axis).build());
    node.set("axis", std::int64_t{1});
    node.append([shape](GraphWriter& after, ValueId flat, ValueId old) {
        // Without allowzero, the 0 of an empty axis would copy a size of the flat tensor. Opset 13 does not have it.
        if (opsetOf(after.transaction().model(), after.graph(), "") >= 14)
            ops::Reshape(after).data(flat).shape(shape).allowzero(1).build(old);
        else
            ops::Reshape(after).data(flat).shape(shape).build(old);
    });
}

void softmaxDown(Conversion& node) {
    const std::int64_t axis = node.integer("axis", -1);
    node.set("axis", axis);
    if (axis == -1 || axis == node.knownRank() - 1)
        return;
    if (axis < -node.rank || axis >= node.rank)
        fail("Its axis is out of range.");
    Dims order(static_cast<std::size_t>(node.rank));
    std::ranges::iota(order, 0);
    std::swap(order[(axis + node.rank) % node.rank], order.back());
    GraphWriter writer = node.before();
    node.setInput(0, ops::Transpose(writer).data(node.input(0)).perm(order).build());
    node.set("axis", std::int64_t{node.rank - 1});
    node.append([&order](GraphWriter& after, ValueId moved, ValueId old) {
        ops::Transpose(after).data(moved).perm(order).build(old);
    });
}

bool isEmptyConstant(const Conversion& node, std::size_t slot) {
    return smallConstant(node.model, node.input(slot), 0).has_value();
}

void splitTo17(Conversion& node) {
    const onnx::TensorShapeProto* shape = shapeOf(node.shapes.type(node.input(0)));
    const std::int64_t parts = node.integer("num_outputs", 0);
    const std::int64_t axis = node.integer("axis", 0) + (node.integer("axis", 0) < 0 ? node.rank : 0);
    node.unset("num_outputs");
    const std::int64_t size =
        shape && axis >= 0 && axis < node.rank ? shape->dim(static_cast<int>(axis)).dim_value() : 0;
    if (parts <= 0 || (size > 0 && size % parts == 0))
        return;
    GraphWriter writer = node.before();
    const std::int64_t each = (size + parts - 1) / parts;
    Dims sizes(static_cast<std::size_t>(parts), each);
    sizes.back() = size - each * (parts - 1);
    if (size > 0) {
        node.setInput(1, writer.ints(sizes, "split"));
    } else if (opsetOf(node.model, writer.graph(), "") >= 13) {
        const ValueId all = ops::Gather(writer)
                                .data(ops::Shape(writer).data(node.input(0)).build())
                                .indices(writer.ints({node.integer("axis", 0)}))
                                .build();
        const ValueId part = ops::Div(writer)
                                 .A(ops::Add(writer).A(all).B(writer.ints({parts - 1})).build())
                                 .B(writer.ints({parts}))
                                 .build();
        std::vector<ValueId> list(static_cast<std::size_t>(parts), part);
        list.back() = ops::Sub(writer).A(all).B(ops::Mul(writer).A(part).B(writer.ints({parts - 1})).build()).build();
        node.setInput(1, ops::Concat(writer).inputs(list).axis(0).build());
    }
}

void shapeTo14(Conversion& node) {
    const std::int64_t start = node.integer("start", 0);
    const std::int64_t end = node.integer("end", INT64_MAX);
    node.proto.clear_attribute();
    if (start != 0 || end != INT64_MAX)
        node.append([=](GraphWriter& after, ValueId all, ValueId old) {
            ops::Slice(after)
                .data(all)
                .starts(after.ints({start}, "starts"))
                .ends(after.ints({end}, "ends"))
                .build(old);
        });
}

/// Before opset 11 an axis counts from the front.
void makeAxesPositive(Conversion& node) {
    for (onnx::AttributeProto& attribute : *node.proto.mutable_attribute()) {
        // The axes of these two ops are those of the output, which has more.
        int rank = node.rank;
        if (node.proto.op_type() == "Unsqueeze")
            rank += attribute.ints_size();
        else if (node.proto.op_type() == "OneHot")
            rank += 1;
        if (attribute.name() == "axis" && attribute.i() < 0)
            attribute.set_i(attribute.i() + rank);
        for (std::int64_t& axis : *attribute.mutable_ints())
            axis += attribute.name() == "axes" && axis < 0 ? rank : 0;
    }
}

void refuseChoice(const Conversion& node, std::string_view attribute, std::string_view choices) {
    if (const std::string choice = node.text(attribute, "?"); isAmong(choices, choice))
        fail("There its {} cannot be {}.", attribute, choice);
}

void dropInputOf(Conversion& node, std::size_t slot, double plain) {
    const std::optional<Tensor> tensor = smallConstant(node.model, node.input(slot));
    if (tensor && std::ranges::all_of(std::views::iota(std::size_t{0}, tensor->count()),
                                      [&](std::size_t i) { return tensor->numberAt(i) == plain; }))
        node.setInput(slot, {});
}

void renameMode(Conversion& node, const std::map<std::string, std::string>& names) {
    if (const auto found = names.find(node.text("mode", "")); found != names.end())
        node.set("mode", found->second);
}

struct Adapter {
    std::string_view ops;
    int version;
    void (*up)(Conversion&);
    void (*down)(Conversion&);
};

void refuseScan(Conversion&) {
    fail("The Scan of opset 8 has a batch axis, and is another op than the later ones.");
}

const std::vector<Adapter> adapters{
    {"Add Sub Mul Div Pow And Or Xor Equal Less Greater Gemm BatchNormalization Dropout", 7, dropLegacyAttributes,
     nullptr},
    {"Scan", 9, refuseScan, refuseScan},
    {"Upsample", 10, [](Conversion& n) { n.proto.set_op_type("Resize"); }, nullptr},
    {"Resize", 10, nullptr, resizeToUpsample},
    {"PRelu", 7, slopeToLastAxes, nullptr},
    {"Dropout", 10, maskToBooleans, maskToFloats},
    {"AveragePool", 19, averagePoolTo19, averagePoolTo18},
    {"Slice", 10, nullptr, [](Conversion& n) { dropInputOf(n, 4, 1); }},
    {"Resize", 11, resizeTo11, resizeTo10},
    {"TopK", 11, nullptr, [](Conversion& n) { n.unset("sorted"); }},
    {"Scatter", 11, [](Conversion& n) { n.proto.set_op_type("ScatterElements"); }, nullptr},
    {"ScatterElements", 11, nullptr, [](Conversion& n) { n.proto.set_op_type("Scatter"); }},
    {"Gemm", 11, nullptr,
     [](Conversion& n) { n.setInput(2, n.input(2) ? n.input(2) : n.before().scalar(n.knownType(), 0)); }},
    {"Dropout", 12, nullptr,
     [](Conversion& n) {
         dropInputOf(n, 2, 0);
         n.unset("seed");
     }},
    {"Constant", 12, nullptr,
     [](Conversion& n) {
         if (const auto tensor =
                 n.proto.attribute_size() == 1 ? constantFromAttribute(n.proto.attribute(0)) : std::nullopt)
             *n.proto.mutable_attribute(0) = onnx::MakeAttribute("value", *tensor);
     }},
    {"Softmax LogSoftmax Hardmax", 13, softmaxUp, softmaxDown},
    {"Resize", 13,
     [](Conversion& n) {
         refuseChoice(n, "coordinate_transformation_mode", "tf_half_pixel_for_nn");
         for (const std::size_t slot : {1, 2})
             n.setInput(slot, isEmptyConstant(n, slot) ? ValueId{} : n.input(slot));
     },
     [](Conversion& n) {
         for (const std::size_t slot : {1, 2})
             n.setInput(slot, n.input(slot) ? n.input(slot) : n.before().constant({dtype::float32, {0}}, "empty"));
     }},
    {"QuantizeLinear DequantizeLinear", 13, nullptr,
     [](Conversion& n) {
         if (!smallConstant(n.model, n.input(1), 1) && shapeText(n.shapes.type(n.input(1))) != "scalar")
             fail("There it has one scale, and not one for each channel.");
         n.unset("axis");
     }},
    {"Reshape", 14, nullptr, reshapeTo13},
    {"Shape", 15, nullptr, shapeTo14},
    {"RoiAlign", 16, [](Conversion& n) { n.set("coordinate_transformation_mode", "output_half_pixel"s); },
     [](Conversion& n) {
         if (n.text("coordinate_transformation_mode", "") != "output_half_pixel")
             fail("There its coordinate_transformation_mode is always output_half_pixel.");
         n.unset("coordinate_transformation_mode");
     }},
    {"Split", 18,
     [](Conversion& n) {
         if (!n.input(1))
             n.set("num_outputs", std::int64_t{std::ssize(n.outputs)});
     },
     splitTo17},
    {"ScatterElements ScatterND", 18, nullptr, [](Conversion& n) { refuseChoice(n, "reduction", "min max"); }},
    {"Pad", 19, nullptr, [](Conversion& n) { refuseChoice(n, "mode", "wrap"); }},
    {"Resize", 19, nullptr,
     [](Conversion& n) { refuseChoice(n, "coordinate_transformation_mode", "half_pixel_symmetric"); }},
    // It matters only for the 8-bit floats that came with it.
    {"Cast CastLike QuantizeLinear", 19, nullptr, [](Conversion& n) { n.unset("saturate"); }},
    {"GridSample", 20, [](Conversion& n) { renameMode(n, {{"bilinear", "linear"}, {"bicubic", "cubic"}}); },
     [](Conversion& n) { renameMode(n, {{"linear", "bilinear"}, {"cubic", "bicubic"}}); }},
    {"DFT", 20, [](Conversion& n) { n.set("axis", n.integer("axis", 1)); },
     [](Conversion& n) { n.set("axis", std::int64_t{-2}); }},
};

void applyAdapters(Conversion& node, const std::string& op, int version, void (*Adapter::*direction)(Conversion&)) {
    for (const Adapter& adapter : adapters)
        if (adapter.version == version && adapter.*direction && isAmong(adapter.ops, op))
            (adapter.*direction)(node);
}

} // namespace

void adaptUp(Conversion& node, int version) {
    const std::string op = node.proto.op_type();
    applyAdapters(node, op, version, &Adapter::up);
    for (const Move& move : moves)
        if (move.version == version && isAmong(move.ops, op))
            moveToInput(node, move);
}

void adaptDown(Conversion& node, int version) {
    const std::string op = node.proto.op_type();
    applyAdapters(node, op, version, &Adapter::down);
    for (const Move& move : moves)
        if (move.version == version && isAmong(move.ops, op))
            moveToAttribute(node, move);
    if (node.attribute("axes"))
        node.unset("noop_with_empty_axes");
    if (version == 11 && node.rank >= 0)
        makeAxesPositive(node);
}

} // namespace graft
