#include "core/rewrite/opset/expansion.h"

#include "core/base/error.h"
#include "core/infer/dim_formulas.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"
#include "core/surgery/constants.h"
#include "core/surgery/opset/node_conversion.h"
#include "core/surgery/splicing.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx/defs/function.h>
#include <onnx/defs/schema.h>
#include <onnx_builders.h>

namespace graft {
namespace {

bool isDefinedByOthers(const OpDef* op) {
    return op && op->schema && (op->schema->HasFunction() || op->schema->HasContextDependentFunction());
}

bool refersToCaller(const Node& node) {
    return std::ranges::any_of(node.proto->attribute(), &onnx::AttributeProto::has_ref_attr_name);
}

/// The newest that the graph can take as it is, else the oldest.
int bestVersion(const std::vector<int>& versions, int opset) {
    const auto later = std::ranges::upper_bound(versions, opset);
    return later == versions.begin() ? versions.front() : *(later - 1);
}

onnx::FunctionProto definitionOf(const Model& model, NodeId id, const OpDef& op, const Shapes& shapes) {
    const Node& node = model.node(id);
    const int opset = opsetOf(model, node.graph, node.domain());
    onnx::FunctionProto function;
    if (op.schema->HasFunction()) {
        function = *op.schema->GetFunction(bestVersion(op.schema->function_opset_versions(), opset));
    } else {
        if (refersToCaller(node))
            fail(
                "{} cannot be expanded, as its attributes are set by the function's caller. Inline the function first.",
                describe(model, id));
        onnx::NodeProto call = *node.proto;
        std::vector<onnx::TypeProto> types;
        for (const ValueId input : node.inputs) {
            call.add_input(input ? "given" : "");
            if (input && !shapes.type(input))
                fail("{} cannot be expanded, as the type of \"{}\" is unknown.", describe(model, id),
                     model.value(input).name);
            types.push_back(input ? *shapes.type(input) : onnx::TypeProto());
        }
        for (const ValueId output : node.outputs)
            call.add_output(output ? "wanted" : "");
        const int version = bestVersion(op.schema->context_dependent_function_opset_versions(), opset);
        std::string cause(shapes.fault(id));
        try {
            if (cause.empty() && !op.schema->BuildContextDependentFunction(
                                     onnx::FunctionBodyBuildContextImpl(call, types), function, version))
                cause = "ONNX has no definition for these types and attributes.";
        } catch (const std::exception& error) {
            cause = error.what();
        }
        if (!cause.empty())
            fail("{} cannot be expanded. {}", describe(model, id), cause);
    }
    for (const OpAttribute& attribute : op.attributes)
        if (attribute.defaultValue)
            *function.add_attribute_proto() = *attribute.defaultValue;
    return function;
}

/// Definitions give their constants the type of an input by CastLike, which old opsets lack.
void resolveCastLikes(onnx::GraphProto& body, const Node& node, const Shapes& shapes) {
    for (onnx::NodeProto& inner : *body.mutable_node()) {
        if (inner.op_type() != "CastLike")
            continue;
        const auto like = std::ranges::find(body.input(), inner.input(1), &onnx::ValueInfoProto::name);
        int type = dtype::undefined;
        if (like != body.input().end())
            type = elementTypeOf(shapes.type(node.input(like - body.input().begin())));
        else if (inner.input(1) == "RawWeights")
            type = static_cast<int>(node.intAttribute("softmax_precision", elementTypeOf(shapes.type(node.input(0)))));
        if (type == dtype::undefined)
            continue;
        inner.set_op_type("Cast");
        inner.mutable_input()->RemoveLast();
        *inner.add_attribute() = onnx::MakeAttribute("to", std::int64_t{type});
    }
}

/// In the form that runtimes know how to fuse again.
void spellLayerNormalization(GraphWriter& graph, const Node& node, int type, const Dims& axes) {
    const auto stash = static_cast<int>(node.intAttribute("stash_type", dtype::float32));
    const auto mean = [&](ValueId x) { return ops::ReduceMean(graph).data(x).axes(graph.ints(axes, "axes")).build(); };
    const ValueId x = type == stash ? node.input(0) : ops::Cast(graph).input(node.input(0)).to(stash).build();
    const ValueId centred = ops::Sub(graph).A(x).B(mean(x)).build();
    const ValueId variance = mean(ops::Pow(graph).X(centred).Y(graph.scalar(stash, 2)).build());
    const ValueId epsilon = graph.scalar(stash, node.floatAttribute("epsilon", 1e-5F), "epsilon");
    const ValueId deviation = ops::Sqrt(graph).X(ops::Add(graph).A(variance).B(epsilon).build()).build();
    ValueId y = ops::Div(graph).A(centred).B(deviation).build();
    if (type != stash)
        y = ops::Cast(graph).input(y).to(type).build();
    y = ops::Mul(graph).A(y).B(node.input(1)).build(node.input(2) ? ValueId{} : node.outputs.front());
    if (node.input(2))
        ops::Add(graph).A(y).B(node.input(2)).build(node.outputs.front());
}

void spellTrilu(GraphWriter& graph, const Node& node, int type) {
    const ValueId shape = ops::Shape(graph).data(node.input(0)).build();
    const auto indexes = [&](int axis) {
        const ValueId size = ops::Gather(graph).data(shape).indices(graph.scalar(dtype::int64, axis)).build();
        return ops::Range(graph)
            .start(graph.scalar(dtype::int64, 0))
            .limit(size)
            .delta(graph.scalar(dtype::int64, 1))
            .build();
    };
    const ValueId columns = indexes(-1);
    ValueId diagonal = ops::Unsqueeze(graph).data(indexes(-2)).axes(graph.ints({1})).build();
    if (node.input(1))
        diagonal = ops::Add(graph).A(diagonal).B(node.input(1)).build();
    const bool upper = node.intAttribute("upper", 1) != 0;
    const ValueId cut = ops::Less(graph).A(upper ? columns : diagonal).B(upper ? diagonal : columns).build();
    // ONNX Runtime has no Where for truth values.
    if (type == dtype::boolean)
        ops::And(graph).A(ops::Not(graph).X(cut).build()).B(node.input(0)).build(node.outputs.front());
    else
        ops::Where(graph).condition(cut).X(graph.scalar(type, 0)).Y(node.input(0)).build(node.outputs.front());
}

/// At opset 18 it has one scale and one bias for each group.
void spellOldGroupNormalization(GraphWriter& graph, const Node& node) {
    const ValueId grouped =
        ops::Reshape(graph).data(node.input(0)).shape(graph.ints({0, node.intAttribute("num_groups", 1), -1})).build();
    const ValueId normalised = ops::InstanceNormalization(graph)
                                   .input(grouped)
                                   .scale(node.input(1))
                                   .B(node.input(2))
                                   .epsilon(node.floatAttribute("epsilon", 1e-5F))
                                   .build();
    ops::Reshape(graph)
        .data(normalised)
        .shape(ops::Shape(graph).data(node.input(0)).build())
        .build(node.outputs.front());
}

void spellSplit(GraphWriter& graph, const Node& node) {
    const std::int64_t parts = std::ssize(node.outputs);
    const ValueId axis = graph.ints({node.intAttribute("axis", 0)}, "axes");
    const ValueId size = ops::Gather(graph).data(ops::Shape(graph).data(node.input(0)).build()).indices(axis).build();
    const ValueId roundedUp = ops::Add(graph).A(size).B(graph.ints({parts - 1})).build();
    const ValueId each = ops::Div(graph).A(roundedUp).B(graph.ints({parts})).build();
    ValueId start = graph.ints({0}, "starts");
    for (const auto& [part, output] : std::views::enumerate(node.outputs)) {
        const ValueId end = ops::Mul(graph).A(each).B(graph.ints({part + 1})).build();
        ops::Slice(graph).data(node.input(0)).starts(start).ends(end).axes(axis).build(output);
        start = end;
    }
}

/// ONNX's definition gives NaN for a query that may see no key. ONNX Runtime gives it the mean of all values, and so
/// does the definition once no score is minus infinity.
void boundScores(onnx::GraphProto& body, int typeOfScores) {
    auto& nodes = *body.mutable_node();
    const auto softmax = std::ranges::find(nodes, "Softmax", &onnx::NodeProto::op_type);
    if (softmax == nodes.end())
        return;
    const int place = static_cast<int>(softmax - nodes.begin());
    const std::string scores = softmax->input(0);
    softmax->set_input(0, "BoundedScores");
    onnx::FunctionProto more;
    onnx::FunctionBuilder(more)
        .Const("LowestScore", typeOfScores == dtype::float16 ? -65504.0F : -3.38e38F)
        .Add("LowestOfType = Cast (LowestScore)", "to", std::int64_t{typeOfScores})
        .Add(formatted("BoundedScores = Max ({}, LowestOfType)", scores).c_str());
    const int count = nodes.size();
    nodes.MergeFrom(more.node());
    std::rotate(nodes.pointer_begin() + place, nodes.pointer_begin() + count, nodes.pointer_end());
}

} // namespace

bool maySplitUnevenly(const Node& split, const Shapes& shapes) {
    const std::int64_t parts = split.intAttribute("num_outputs", 0);
    const onnx::TensorShapeProto* shape = shapeOf(shapes.type(split.input(0)));
    const Formulas dims = shape ? readDims(*shape) : Formulas();
    const std::optional<std::size_t> axis = axisIndex(split.intAttribute("axis", 0), dims.size());
    const Formula size = axis ? dims[*axis] : Formula();
    return parts > 1 && !size.number() && !modulo(size, parts).is(0);
}

bool hasDefinition(const Model& model, NodeId id) {
    return isDefinedByOthers(findOp(model, model.node(id)).get());
}

void expandOp(Transaction& transaction, NodeId id, const Shapes& shapes) {
    const Model& model = transaction.model();
    if (!hasDefinition(model, id)) {
        const int opset = opsetOf(model, model.node(id).graph, "");
        for (int later = opset + 1; model.node(id).domain().empty() && later <= newestKnownOpset(""); ++later)
            if (isDefinedByOthers(standardOp("", model.node(id).opType(), later).get()))
                throw NeedsOpset("The definition of " + model.node(id).opType(), later, opset);
        fail("{} cannot be expanded: ONNX does not define it by other ops.", describe(model, id));
    }
    const Node node = model.node(id);
    const onnx::FunctionProto function = definitionOf(model, id, *findOp(model, node), shapes);
    requireDefaultsKept(model, id, function);
    int version = opsetOf(model, node.graph, "");
    for (const onnx::OperatorSetIdProto& opset : function.opset_import())
        if (canonicalDomain(opset.domain()).empty())
            version = static_cast<int>(opset.version());
    const bool isMasked = node.input(3) || node.input(6) || node.intAttribute("is_causal", 0) != 0;
    if (node.is("Attention") && isMasked && node.floatAttribute("softcap", 0) != 0)
        fail(
            "{} cannot be expanded. ONNX applies its softcap before the mask and ONNX Runtime after it, so either form "
            "would change somebody's results.",
            describe(transaction.model(), id));
    onnx::GraphProto body = boundBody(function, *node.proto);
    if (node.is("Attention") && (node.input(3) || node.input(6)))
        boundScores(
            body, static_cast<int>(node.intAttribute("softmax_precision", elementTypeOf(shapes.type(node.input(0))))));
    resolveCastLikes(body, node, shapes);
    convertNodes(transaction, replaceByGraph(transaction, id, std::move(body)).nodes, version, shapes);
}

bool spellOut(Transaction& transaction, NodeId id, const Shapes& shapes) {
    const Model& model = transaction.model();
    const Node node = model.node(id);
    const bool isOldGroupNormalization =
        node.is("GroupNormalization") && opsetOf(model, node.graph, "") < 21 && node.input(2);
    if ((isOldGroupNormalization || node.is("Split")) && node.input(0) && !node.outputs.empty() &&
        !refersToCaller(node)) {
        GraphWriter graph = GraphWriter::insteadOf(transaction, id);
        if (isOldGroupNormalization)
            spellOldGroupNormalization(graph, node);
        else
            spellSplit(graph, node);
        return true;
    }
    const int type = elementTypeOf(shapes.type(node.input(0)));
    if (type == dtype::undefined || refersToCaller(node) || !shapes.fault(id).empty() || node.outputs.empty() ||
        std::ranges::any_of(node.outputs | std::views::drop(1),
                            [&model](ValueId output) { return model.isUsed(output); }))
        return false;
    if (node.is("Trilu")) {
        GraphWriter graph = GraphWriter::insteadOf(transaction, id);
        spellTrilu(graph, node, type);
        return true;
    }
    const onnx::TensorShapeProto* shape = shapeOf(shapes.type(node.input(0)));
    const std::int64_t axis = node.intAttribute("axis", -1);
    if (!node.is("LayerNormalization") || (axis >= 0 && !shape))
        return false;
    const std::int64_t first = axis < 0 ? axis : std::min<std::int64_t>(axis - shape->dim_size(), -1);
    GraphWriter graph = GraphWriter::insteadOf(transaction, id);
    spellLayerNormalization(graph, node, type, std::views::iota(first, std::int64_t{0}) | std::ranges::to<Dims>());
    return true;
}

} // namespace graft
