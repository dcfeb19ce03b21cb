#include "ui/commands/suggestions.h"

#include "core/samples/generated_inputs.h"

#include "core/base/text.h"
#include "core/io/onnx_text.h"
#include "core/model/export.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/literals.h"
#include "core/rewrite/opset/expansion.h"
#include "ui/workspace/graph_edits.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

bool fits(const Model& model, GraphId graph, ValueId id, Takes takes) {
    switch (takes) {
    case Takes::Input:
        return model.isInput(id) && !model.value(id).isWeight() &&
               (model.value(id).graph == graph || model.value(id).graph == model.main());
    case Takes::Output:
        return std::ranges::contains(model.returnedBy(id), graph);
    case Takes::Weight:
        return isConstant(model, id);
    default:
        return true;
    }
}

ValueId selectedFor(Workspace& workspace, Takes takes) {
    const ValueId id = takes == Takes::Weight ? selectedWeight(workspace) : edits::selectedValue(workspace);
    return workspace.model().has(id) && fits(workspace.model(), workspace.graph(), id, takes) ? id : ValueId{};
}

std::string functionText(Workspace& workspace) {
    const Model& model = workspace.model();
    GraphId function = model.has(workspace.selection().node())
                           ? calledFunction(model, model.node(workspace.selection().node()))
                           : GraphId{};
    if (!function && outermostGraph(model, workspace.graph()) != model.main())
        function = outermostGraph(model, workspace.graph());
    if (function)
        return toText(model, toFunctionProto(model, function));
    return formatted("<opset_import: [\"\" : {}], domain: \"local\">\nSwish (x) => (y) {{\n    gate = Sigmoid (x)\n    "
                     "y = Mul (x, gate)\n}}\n",
                     opsetOf(model, model.main(), ""));
}

/// Of the parameters that are neither nodes nor values. `subject` is the value that an earlier one names.
Words firstWords(Workspace& workspace, const Command& command, const Placeholder& placeholder, ValueId subject) {
    const Model& model = workspace.model();
    if (command.name == "rewrite")
        return {joined(workspace.selectedNodes(), "",
                       [&model](NodeId id) { return toText(model, toProto(model, id)) + "\n"; })};
    if (command.name == "define-function")
        return {functionText(workspace)};
    if (command.name == "set-opset")
        return {std::to_string(opsetOf(model, model.main(), ""))};
    if (command.name == "set-ir-version")
        return {std::to_string(model.root().proto->ir_version())};
    if (placeholder.name == "SHAPE" && subject && model.value(subject).declared &&
        shapeOf(&model.value(subject).declared->type()))
        return {shapeLiteral(*shapeOf(&model.value(subject).declared->type()))};
    Words words;
    if (command.name == "set-dim") {
        const DimValues sizes = fittingSizes(model, workspace.shapes(), workspace.document().triedSizes(), 0);
        for (const Symbol& symbol : inputSymbols(model))
            words.push_back(formatted("{}={}", symbol.name, sizes.at(symbol.name)));
    }
    return words;
}

} // namespace

QString titleOf(const Command& command) {
    return QString::fromUtf8(command.menu).section('/', 1);
}

ValueId selectedWeight(Workspace& workspace) {
    const Model& model = workspace.model();
    if (const ValueId id = edits::selectedValue(workspace); model.has(id) && isConstant(model, id))
        return id;
    ValueId largest;
    const auto sizeOf = [&model](ValueId id) {
        return id && storedTensor(model, id) ? elementCount(dimsOf(*storedTensor(model, id))).value_or(0) : 0;
    };
    for (const ValueId id : model.has(workspace.selection().node()) ? model.node(workspace.selection().node()).inputs
                                                                    : std::vector<ValueId>())
        if (sizeOf(id) > sizeOf(largest))
            largest = id;
    return largest;
}

bool concernsSelection(Workspace& workspace, const Command& command) {
    const Model& model = workspace.model();
    const NodeId node = model.has(workspace.selection().node()) ? workspace.selection().node() : NodeId{};
    if (command.name == "inline" || command.name == "define-function")
        return node && calledFunction(model, model.node(node));
    if (command.name == "expand" || command.name == "remove-qdq")
        return node && (command.name == "expand" ? hasDefinition(model, node)
                                                 : model.node(node).opType().ends_with("uantizeLinear"));
    for (const std::string_view parameter : command.parameters) {
        const Placeholder placeholder(parameter);
        if (placeholder.takes == Takes::Node)
            return placeholder.repeats
                       ? std::ranges::any_of(workspace.selection().boxes, [](BoxKey key) { return !key.value(); })
                       : static_cast<bool>(node);
        // On a node, weights would crowd out what is about the node itself.
        if (placeholder.isValue())
            return !node && placeholder.takes != Takes::Value && selectedFor(workspace, placeholder.takes);
    }
    return false;
}

std::vector<Words> firstArguments(Workspace& workspace, const Command& command) {
    const Model& model = workspace.model();
    std::vector<Words> arguments;
    ValueId subject;
    for (const std::string_view parameter : command.parameters) {
        const Placeholder placeholder(parameter);
        Words& words = arguments.emplace_back();
        if (placeholder.takes == Takes::Node) {
            for (const NodeId id : placeholder.optional && !concernsSelection(workspace, command)
                                       ? std::vector<NodeId>()
                                       : workspace.selectedNodes())
                words.push_back(nodeReference(model, id));
        } else if (command.name.starts_with("reorder-")) {
            for (const QString& name : namesFor(workspace, placeholder.takes))
                words.push_back(name.toStdString());
        } else if (placeholder.isValue()) {
            subject = selectedFor(workspace, placeholder.takes);
            if (!subject && placeholder.takes == Takes::Input && !placeholder.repeats && !requiredInputs(model).empty())
                subject = requiredInputs(model).front();
            if (subject)
                words.push_back(valueReference(model, subject));
        } else {
            words = firstWords(workspace, command, placeholder, subject);
        }
    }
    return arguments;
}

QStringList namesFor(Workspace& workspace, Takes takes) {
    const Model& model = workspace.model();
    const GraphId graph = workspace.graph();
    QStringList names;
    const auto add = [&names](std::string_view name) { names.append(QString::fromUtf8(name)); };
    if (takes == Takes::Node) {
        for (const NodeId id : model.nodes(graph))
            add(model.node(id).name().empty() ? nodeReference(model, id) : model.node(id).name());
    } else if (takes == Takes::Op) {
        for (const Shared<OpDef>& op : availableOps(model, graph))
            add(qualifiedName(op->domain, op->name));
    } else if (takes == Takes::Type) {
        for (const ElementType& type : elementTypes())
            add(type.name);
    } else if (takes == Takes::Input || takes == Takes::Output) {
        const Graph& record = model.graph(takes == Takes::Input && model.graph(graph).owner ? model.main() : graph);
        for (const Port& port : takes == Takes::Input ? record.inputs : record.outputs)
            if (fits(model, graph, port.value, takes))
                add(model.value(port.value).name);
    } else if (takes == Takes::Value || takes == Takes::Weight) {
        for (const ValueId id : model.values())
            if (isWithin(model, graph, model.value(id).graph) && fits(model, graph, id, takes))
                add(model.value(id).name);
    }
    return names;
}

} // namespace graft
