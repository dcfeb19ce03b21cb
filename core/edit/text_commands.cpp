#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/io/onnx_text.h"
#include "core/model/export.h"
#include "core/model/naming.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/rewrite/functions.h"
#include "core/surgery/rewiring.h"
#include "core/surgery/splicing.h"

#include "core/rewrite/simplify/simplify.h"

#include <onnx/defs/function.h>

#include <unordered_set>

namespace graft {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

void restoreUnchanged(const Model& model, const Nodes& old, Nodes& typed);

void restoreAttributes(const Model& model, const google::protobuf::RepeatedPtrField<onnx::AttributeProto>& old,
                       google::protobuf::RepeatedPtrField<onnx::AttributeProto>& typed) {
    for (onnx::AttributeProto& attribute : typed) {
        const auto before = std::ranges::find(old, attribute.name(), &onnx::AttributeProto::name);
        if (before == old.end())
            continue;
        // A large tensor that was given data has changed, though it prints the same.
        const bool isFilled = attribute.has_t() && dataProblem(model, attribute.t()).empty() &&
                              elementCount(dimsOf(attribute.t())) > maxElementsShown;
        if (attribute.has_g()) {
            restoreUnchanged(model, before->g().node(), *attribute.mutable_g()->mutable_node());
            for (onnx::TensorProto& weight : *attribute.mutable_g()->mutable_initializer())
                if (const auto kept =
                        std::ranges::find(before->g().initializer(), weight.name(), &onnx::TensorProto::name);
                    kept != before->g().initializer().end() && !dataProblem(model, weight).empty() &&
                    dimsOf(*kept) == dimsOf(weight) && kept->data_type() == weight.data_type())
                    weight = *kept;
        } else if (!isFilled &&
                   (!attribute.has_t() || dataProblem(model, attribute.t()).empty() ||
                    elementCount(dimsOf(attribute.t())) > maxElementsShown) &&
                   toText(model, *before) == toText(model, attribute)) {
            attribute = *before;
        }
    }
}

/// Text leaves out large tensors and metadata. They come back from the old node of the same first output or name.
void restoreUnchanged(const Model& model, const Nodes& old, Nodes& typed) {
    std::unordered_map<std::string, const onnx::NodeProto*> known;
    const auto keysOf = [](const onnx::NodeProto& node) {
        return std::array{node.output().empty() ? "" : "=" + node.output(0),
                          node.name().empty() ? "" : "[" + node.name()};
    };
    for (const onnx::NodeProto& node : old)
        for (const std::string& key : keysOf(node))
            known[key] = key.empty() ? nullptr : &node;
    for (onnx::NodeProto& node : typed) {
        const auto keys = keysOf(node);
        const onnx::NodeProto* before = known[keys[0]] ? known[keys[0]] : known[keys[1]];
        if (!before || before->op_type() != node.op_type() || canonicalDomain(before->domain()) != node.domain() ||
            before->overload() != node.overload())
            continue;
        restoreAttributes(model, before->attribute(), *node.mutable_attribute());
        onnx::NodeProto merged = *before;
        if (merged.name() != node.name())
            merged.set_name(node.name());
        merged.mutable_input()->Swap(node.mutable_input());
        merged.mutable_output()->Swap(node.mutable_output());
        merged.mutable_attribute()->Swap(node.mutable_attribute());
        node = std::move(merged);
    }
}

void requireSoundNames(const Model& model, std::span<const NodeId> nodes, const Model& before) {
    for (const NodeId id : nodes) {
        for (const ValueId input : dependencies(model, id))
            if (!model.isDefined(input) && (!before.has(input) || before.isDefined(input)))
                fail("{} reads \"{}\", which nothing makes.", describe(model, id), model.value(input).name);
        for (const ValueId output : model.node(id).outputs) {
            const GraphId graph = model.node(id).graph;
            // A name must differ from those of the graphs around and inside too.
            const auto clashes = [&](ValueId other) { return other != output && model.isDefined(other); };
            if (output && !before.has(output) &&
                std::ranges::any_of(valuesInReach(model, graph, model.value(output).name), clashes))
                fail("{} makes \"{}\", and there is already a value of that name.", describe(model, id),
                     model.value(output).name);
        }
        const Shared<onnx::FunctionProto>& around = model.graph(outermostGraph(model, model.node(id).graph)).function;
        for (const onnx::AttributeProto& attribute : model.node(id).proto->attribute()) {
            const std::string& name = attribute.ref_attr_name();
            if (!name.empty() &&
                (!around || attribute.type() == onnx::AttributeProto::UNDEFINED ||
                 (!std::ranges::contains(around->attribute(), name) &&
                  !std::ranges::contains(around->attribute_proto(), name, &onnx::AttributeProto::name))))
                fail("@{0} must be an attribute of the function, and be used with its type, as in \"{1}: float = "
                     "@{0}\".",
                     name, attribute.name());
        }
    }
}

void rewrite(Invocation& call) {
    const Model& model = call.model;
    const Model before = model;
    const std::vector<NodeId> selected = call.selection(1);
    const GraphId graph = selected.empty() ? call.graphOrMain() : model.node(selected.front()).graph;
    onnx::GraphProto typed = parseNodesText(call.arguments[0]);
    Nodes old;
    std::unordered_multimap<std::string, NodeId> byContent;
    for (const NodeId id : selected)
        byContent.emplace((*old.Add() = toProto(model, id)).SerializeAsString(), id);
    restoreUnchanged(model, old, *typed.mutable_node());
    requireTensorData(model, typed);

    Nodes changed;
    std::vector<NodeId> nodes;
    for (onnx::NodeProto& node : *typed.mutable_node()) {
        if (const auto same = byContent.find(node.SerializeAsString()); same != byContent.end())
            nodes.push_back(byContent.extract(same).mapped());
        else
            *changed.Add() = std::move(node);
    }
    const std::span<const NodeId> later = model.nodes(graph).subspan(
        selected.empty() ? model.nodes(graph).size() : positionOf(model, selected.back()) + 1);
    const NodeId anchor = later.empty() ? NodeId{} : later.front();
    std::vector<ValueId> released;
    const std::unordered_set<NodeId> unchanged(nodes.begin(), nodes.end());
    for (const NodeId id : selected) {
        if (unchanged.contains(id))
            continue;
        released.append_range(dependencies(model, id));
        call.transaction.erase(id);
    }
    for (onnx::NodeProto& node : changed)
        *call.transaction.add_node(graph, anchor) = std::move(node);
    call.report.added = call.transaction.takeIn();
    requireOps(call, call.report.added);
    nodes.append_range(call.report.added);
    requireSoundNames(model, nodes, before);
    for (const NodeId id : selected)
        for (const ValueId output : before.node(id).outputs)
            if (model.has(output) && model.isUsed(output) && !model.isDefined(output))
                fail("The text must make \"{}\", which is used outside it.", model.value(output).name);
    dropUnusedConstants(call.transaction, released);
}

void defineFunction(Invocation& call) {
    const Model& model = call.model;
    if (call.arguments.empty() != call.has("--file"))
        fail("Give the function either as text or with --file.");
    onnx::FunctionProto function =
        parseFunctionText(call.arguments.empty() ? readTextFile(call.option("--file")) : call.arguments[0]);
    if (function.domain().empty())
        function.set_domain("local");
    if (function.opset_import().empty())
        onnx::FunctionBuilder(function).AddOpset("", opsetOf(model, model.main(), ""));
    if (const GraphId id = findFunction(model, function)) {
        onnx::FunctionProto old = toFunctionProto(model, id);
        restoreUnchanged(model, old.node(), *function.mutable_node());
        restoreAttributes(model, old.attribute_proto(), *function.mutable_attribute_proto());
        *function.mutable_metadata_props() = old.metadata_props();
        const auto sameNode = [](const onnx::NodeProto& a, const onnx::NodeProto& b) {
            return a.SerializeAsString() == b.SerializeAsString();
        };
        if (std::ranges::equal(old.node(), function.node(), sameNode) && toText(model, old) == toText(model, function))
            return;
    }
    onnx::GraphProto content;
    *content.mutable_node() = function.node();
    requireTensorData(model, content);
    const Model before = model;
    const GraphId id = putFunction(call, std::move(function));
    call.report.added.assign_range(model.nodes(id));
    requireOps(call, call.report.added);
    requireSoundNames(model, call.report.added, before);
    for (const Port& output : model.graph(id).outputs)
        if (!model.isDefined(output.value))
            fail("Nothing in the function makes its output \"{}\".", model.value(output.value).name);
    if (std::ranges::contains(functionsCalledBy(model, model.nodes(id)), id))
        fail("{} calls itself, which ONNX forbids.", graphPath(model, id));
    sortGraph(call.transaction, id);
    widenNodesReturning(call.transaction, id);
}

Words selectedNodesAsText(const EditContext& context) {
    std::string text;
    for (const NodeId id : context.nodes)
        text += toText(context.model, toProto(context.model, id)) + "\n";
    return {text};
}

/// The function that the selected node calls, else the one in view, else an example.
Words functionToEdit(const EditContext& context) {
    const Model& model = context.model;
    GraphId function = context.nodes.size() == 1 ? calledFunction(model, model.node(context.nodes.front())) : GraphId{};
    if (!function)
        function = outermostGraph(model, context.graph);
    if (function != model.main())
        return {toText(model, toFunctionProto(model, function))};
    return {formatted("<opset_import: [\"\" : {}], domain: \"local\">\n"
                      "Swish (x) => (y) {{\n"
                      "    gate = Sigmoid (x)\n"
                      "    y = Mul (x, gate)\n"
                      "}}\n",
                      opsetOf(model, model.main(), ""))};
}

} // namespace

std::vector<Command> textCommands() {
    return {
        {.name = "rewrite",
         .parameters = {takes::text().proposing(selectedNodesAsText), takes::node().many().optional()},
         .summary = "Replace nodes by those of a text in ONNX's syntax. With no nodes, add them.",
         .example = "rewrite 'y = LeakyRelu <alpha = 0.1> (x)' relu",
         .effect = rewrite,
         .menu = "Nodes/Edit as text"},
        {.name = "define-function",
         .parameters = {takes::text().optional().proposing(functionToEdit)},
         .summary = "Add a local function from ONNX text, or replace the one of its name.",
         .example = "define-function 'Twice (x) => (y) { y = Add (x, x) }'",
         .options = {{"--file", takes::file(), "a file that holds the text"}},
         .effect = defineFunction,
         .menu = "Functions/Write or edit a function",
         .suitsNode = callsLocalFunction},
    };
}

} // namespace graft
