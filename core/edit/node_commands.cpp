#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/ops/attribute_hints.h"
#include "core/ops/literals.h"
#include "core/rewrite/renaming.h"
#include "core/surgery/rewiring.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// The type that the nodes of a function give an attribute which its signature leaves untyped.
AttributeType referencedType(const Model& model, GraphId graph, const std::string& name) {
    for (const NodeId id : model.nodes(graph))
        for (const onnx::AttributeProto& attribute : model.node(id).proto->attribute())
            if (attribute.ref_attr_name() == name)
                return static_cast<AttributeType>(attribute.type());
    return AttributeType::Undefined;
}

AttributeType attributeType(const Model& model, NodeId id, const std::string& name, const std::string& stated) {
    const Node& node = model.node(id);
    const Shared<OpDef> op = findOp(model, node);
    const OpAttribute* known = op ? op->attribute(name) : nullptr;
    if (op && !op->takesAnyAttribute && !known && !node.attribute(name))
        fail("{} has no attribute \"{}\". It has {}.", describe(model, id), name,
             op->attributes.empty() ? "none"
                                    : joined(op->attributes, ", ", [](const OpAttribute& a) { return a.name; }));
    if (known && known->type != AttributeType::Undefined)
        return known->type;
    if (!stated.empty()) {
        if (attributeTypeNamed(stated) == AttributeType::Undefined)
            fail("\"{}\" is no attribute type. Use int, float, string, tensor, type, ints, floats or strings.", stated);
        return attributeTypeNamed(stated);
    }
    if (node.attribute(name))
        return static_cast<AttributeType>(node.attribute(name)->type());
    return op && op->function ? referencedType(model, op->function, name) : AttributeType::Undefined;
}

/// The spelling that the op knows, for a string attribute with a fixed set of values.
std::string chosenValue(const Model& model, const Node& node, const std::string& name, const std::string& text) {
    const std::vector<std::string> choices = attributeChoices(findOp(model, node).get(), name);
    if (choices.empty())
        return text;
    const auto found = std::ranges::find(choices, lowerCase(trimmed(text)), lowerCase);
    if (found == choices.end())
        fail("\"{}\" is not one of {}.", text, joined(choices, ", "));
    return *found;
}

void setAttribute(Invocation& call, NodeId id, const std::string& name, const std::string& text) {
    AttributeType type = attributeType(call.model, id, name, call.option("--type"));
    if (type == AttributeType::Undefined)
        type = guessAttributeType(text);
    const Node& node = call.model.node(id);
    const onnx::AttributeProto* old = node.attribute(name);
    onnx::AttributeProto attribute;
    try {
        attribute =
            parseAttribute(name, type, type == AttributeType::String ? chosenValue(call.model, node, name, text) : text,
                           old ? old->t().data_type() : dtype::undefined);
    } catch (const Error& error) {
        fail("Cannot set {} of {}. {}", name, describe(call.model, id), error.what());
    }
    if (old && old->has_doc_string())
        attribute.set_doc_string(old->doc_string());

    auto& attributes = *call.transaction.mutable_node(id)->mutable_attribute();
    // A Constant has one value, in whichever form.
    if (node.is("Constant"))
        attributes.Clear();
    const auto slot = std::ranges::find(attributes, name, &onnx::AttributeProto::name);
    if (slot == attributes.end())
        *attributes.Add() = std::move(attribute);
    else
        *slot = std::move(attribute);
    call.transaction.takeIn();
}

void unsetAttribute(Invocation& call) {
    const NodeId id = call.node(call.arguments[0]);
    auto& attributes = *call.transaction.mutable_node(id)->mutable_attribute();
    const auto found = std::ranges::find(attributes, call.arguments[1], &onnx::AttributeProto::name);
    if (found == attributes.end())
        fail("{} does not set an attribute \"{}\".", describe(call.model, id), call.arguments[1]);
    attributes.erase(found);
}

void importFor(Invocation& call, GraphId graph, const std::string& domain, int version) {
    if (opsetOf(call.model, graph, domain) != 0)
        return;
    if (domain.empty())
        fail("The model imports no ONNX opset, so there is no telling which version of the op is meant.");
    importDomain(call.transaction, graph, domain, version);
    call.report.notes.push_back(formatted("Imported the domain {} at version {}.", domain, version));
}

/// From `NAME` or `DOMAIN::NAME`. Only an op of a domain that ONNX does not define may be unknown.
Shared<OpDef> chooseOp(Invocation& call, GraphId graph, const std::string& text, onnx::NodeProto& proto) {
    const std::size_t split = text.rfind("::");
    const bool hasDomain = split != std::string::npos;
    const std::string domain(hasDomain ? canonicalDomain(std::string_view(text).substr(0, split)) : "");
    const std::string name = hasDomain ? text.substr(split + 2) : text;
    if (hasDomain && newestKnownOpset(domain) != 0)
        importFor(call, graph, domain, 1);
    Shared<OpDef> chosen;
    for (const Shared<OpDef>& op : availableOpsNamed(call.model, graph, name)) {
        if (op->domain == domain ||
            (!hasDomain && !chosen && (op->schema || op->function || firstOpsetOf("", name) == 0)))
            chosen = op;
    }
    if (!chosen && (newestKnownOpset(domain) != 0 || name.empty())) {
        const int opset = opsetOf(call.model, graph, domain);
        if (const int first = firstOpsetOf(domain, name); first > opset)
            throw NeedsOpset(name, first, opset);
        Suggestions nearest(name);
        for (const Shared<OpDef>& op : availableOps(call.model, graph))
            nearest.consider(op->name);
        fail("There is no op \"{}\" at opset {}.{}", text, opset, nearest.sentence());
    }
    proto.set_op_type(name);
    if (const std::string& actual = chosen ? chosen->domain : domain; !actual.empty()) {
        proto.set_domain(actual);
        importFor(call, graph, actual, chosen && !chosen->function ? chosen->sinceVersion : 1);
    }
    if (chosen && chosen->function && call.model.graph(chosen->function).function->has_overload())
        proto.set_overload(call.model.graph(chosen->function).function->overload());
    return chosen;
}

SpliceTarget spliceTarget(const Invocation& call, GraphId graph) {
    return {call.has("--before") ? findNode(call.model, graph, call.option("--before")) : NodeId{},
            call.has("--before-output")};
}

void setGivenAttributes(Invocation& call, NodeId id) {
    for (const std::string& assignment : call.all("--attr")) {
        const std::size_t equals = assignment.find('=');
        if (equals == std::string::npos)
            fail("--attr takes NAME=VALUE, and \"{}\" has no \"=\".", assignment);
        setAttribute(call, id, assignment.substr(0, equals), assignment.substr(equals + 1));
    }
}

void setOp(Invocation& call) {
    const NodeId id = call.node(call.arguments[0]);
    const Node old = call.model.node(id);
    if (!old.bodies.empty())
        fail("{} has a body, which another op has no place for.", describe(call.model, id));
    Node node = old;
    onnx::NodeProto proto = *old.proto;
    proto.clear_domain();
    proto.clear_overload();
    proto.clear_attribute();
    const Shared<OpDef> op = chooseOp(call, old.graph, call.arguments[1], proto);
    for (const onnx::AttributeProto& attribute : old.proto->attribute()) {
        const OpAttribute* known = op ? op->attribute(attribute.name()) : nullptr;
        if (!op || op->takesAnyAttribute || (known && known->type == static_cast<AttributeType>(attribute.type())))
            *proto.add_attribute() = attribute;
        else
            call.note("{} has no attribute {}, which is dropped.", op->name, attribute.name());
    }
    for (; op && !node.inputs.empty() && !op->input(node.inputs.size() - 1); node.inputs.pop_back())
        if (node.inputs.back())
            call.note("{} has no input for \"{}\".", op->name, call.model.value(node.inputs.back()).name);
    for (; op && !node.outputs.empty() && !op->output(node.outputs.size() - 1); node.outputs.pop_back())
        if (call.model.isUsed(node.outputs.back()))
            fail("{} has no output for \"{}\", which is in use.", op->name, call.model.value(node.outputs.back()).name);
    node.inputs.resize(std::max(node.inputs.size(), op ? op->minInputs : 0));
    node.proto = share(std::move(proto));
    node.edited = true;
    call.transaction.put(id, node);
    for (std::size_t slot = node.outputs.size(); op && slot < op->minOutputs; ++slot)
        call.transaction.setOutput(id, slot, addOutputValue(call.transaction, id, slot));
    setGivenAttributes(call, id);
    dropUnusedConstants(call.transaction, old.inputs);
}

/// Gives the node an empty graph for each body that its op requires.
void addEmptyBodies(onnx::NodeProto& proto, const OpDef& op) {
    for (const OpAttribute& attribute : op.attributes) {
        if (attribute.type != AttributeType::Graph || !attribute.required)
            continue;
        onnx::AttributeProto& body = *proto.add_attribute();
        body.set_name(attribute.name);
        body.set_type(onnx::AttributeProto::GRAPH);
        body.mutable_g()->set_name(proto.name() + "_" + attribute.name);
    }
}

void add(Invocation& call) {
    const Model& model = call.model;
    const ValueId after = call.has("--after") ? call.value(call.option("--after")) : ValueId{};
    const GraphId graph = after && !call.graph ? model.value(after).graph : call.graphOrMain();
    std::vector<ValueId> inputs(after ? 1 : 0);
    for (const std::string& name : call.all("--input"))
        inputs.push_back(name.empty() ? ValueId{} : call.value(name, graph));
    const SpliceTarget target = spliceTarget(call, graph);

    onnx::NodeProto proto;
    const Shared<OpDef> op = chooseOp(call, graph, call.arguments[0], proto);
    proto.set_name(call.has("--name") ? call.option("--name") : unusedNodeName(model, proto.op_type()));
    requireFreeNodeName(model, proto.name(), graph);
    while (op && std::cmp_less(proto.input_size(), op->minInputs))
        proto.add_input();
    for (const std::string& name : call.all("--output")) {
        if (const ValueId taken = findVisible(model, graph, name); taken && model.isDefined(taken))
            fail("There is already a value called \"{}\".", name);
        proto.add_output(name);
    }
    if (op)
        addEmptyBodies(proto, *op);
    *call.transaction.add_node(graph) = std::move(proto);
    const NodeId id = call.report.created = call.transaction.takeIn().back();

    for (std::size_t slot = model.node(id).outputs.size(); slot < std::max<std::size_t>(1, op ? op->minOutputs : 0);
         ++slot)
        call.transaction.setOutput(id, slot, addOutputValue(call.transaction, id, slot));
    setGivenAttributes(call, id);
    if (after)
        splice(call.transaction, id, after, target);
    for (std::size_t slot = after ? 1 : 0; slot < inputs.size(); ++slot)
        call.transaction.setInput(id, slot, inputs[slot]);
}

void insert(Invocation& call) {
    const NodeId id = call.node(call.arguments[0]);
    const GraphId graph = call.model.node(id).graph;
    splice(call.transaction, id, call.value(call.arguments[1], graph), spliceTarget(call, graph));
}

void bypass(Invocation& call, NodeId id) {
    const Model& model = call.model;
    const Node node = model.node(id);
    const auto data =
        std::ranges::find_if(node.inputs, [&](ValueId input) { return input && !isConstant(model, input); });
    const ValueId source = data != node.inputs.end() ? *data : node.input(0);
    for (std::size_t slot = source ? 1 : 0; slot < node.outputs.size(); ++slot)
        if (node.outputs[slot] && model.isUsed(node.outputs[slot]))
            fail("{} cannot be bypassed: no input can stand in for its output \"{}\".", describe(model, id),
                 model.value(node.outputs[slot]).name);
    const ValueId result = node.outputs.empty() ? ValueId{} : node.outputs.front();
    const bool isOutput = result && std::ranges::contains(model.returnedBy(result), node.graph);
    const std::string name = describe(model, id);
    call.transaction.erase(id);
    if (!result || !source || !model.has(result))
        return;
    moveUses(call.transaction, result, source);
    if (!isOutput)
        return;
    const std::size_t nodesBefore = model.nodeCount();
    feedOutput(call.transaction, result, source);
    if (model.nodeCount() > nodesBefore)
        call.report.notes.push_back(
            formatted("An Identity took the place of {}, so that the output \"{}\" keeps its name.", name,
                      model.value(result).name));
}

void dropOrphanedOutputs(Invocation& call, std::vector<ValueId> orphans) {
    const Model& model = call.model;
    Graph main = model.graph(model.main());
    std::erase_if(orphans, [&](ValueId id) { return !main.outputs.contains(id) || model.isDefined(id); });
    if (orphans.empty())
        return;
    std::ranges::sort(orphans, {}, [&main](ValueId id) { return main.outputs.positionOf(id); });
    for (const ValueId id : orphans)
        if (main.outputs.erase(id) > 0)
            call.note("The output \"{}\" went with the node that made it.", model.value(id).name);
    call.transaction.put(model.main(), std::move(main));
}

void remove(Invocation& call) {
    std::vector<NodeId> nodes;
    for (const std::string& reference : call.arguments)
        nodes.push_back(call.node(reference));
    // Last first, so that each bypass hands its users on to a node that is still there.
    std::ranges::sort(nodes, std::greater(), [&call](NodeId id) { return call.model.node(id).order; });
    std::vector<ValueId> needed;
    std::vector<ValueId> made;
    for (const NodeId id : nodes) {
        if (!call.model.has(id))
            continue;
        needed.append_range(dependencies(call.model, id));
        made.append_range(call.model.node(id).outputs);
        if (call.has("--bypass"))
            bypass(call, id);
        else
            call.transaction.erase(id);
    }
    dropOrphanedOutputs(call, std::move(made));
    dropUnusedConstants(call.transaction, needed);
}

} // namespace

std::vector<Command> nodeCommands() {
    const CommandOption before{"--before", takes::node(), "only on the edge to this user"};
    const CommandOption beforeOutput{"--before-output", {}, "only on the edge to the graph's output"};
    return {
        {.name = "add",
         .parameters = {takes::op()},
         .summary = "Add a node. OP is an op at the model's opset, a local function, or DOMAIN::NAME.",
         .example = "add LeakyRelu --after conv_out --attr alpha=0.1",
         .options = {{"--after", takes::value(), "put it between this value and its users"},
                     before,
                     beforeOutput,
                     {"--input", takes::value().many(), "its next input; '' leaves a slot out"},
                     {"--output", takes::word("NAME").many(), "the name of its next output"},
                     {"--attr", takes::word("NAME=CONTENT").many(), "set an attribute"},
                     {"--name", takes::word("NAME"), "the node's name"}},
         .effect = add},
        {.name = "insert",
         .parameters = {takes::node(), takes::value()},
         .summary = "Put an unconnected node between a value and its users.",
         .example = "insert Clip relu_out",
         .options = {before, beforeOutput},
         .effect = insert},
        {.name = "remove",
         .parameters = {takes::node().many()},
         .summary = "Remove nodes, with the weights that only they use and the model outputs that they make.",
         .example = "remove @dropout_out --bypass",
         .options = {{"--bypass", {}, "hand each node's data input to the users of its output"}},
         .effect = remove},
        {.name = "set-op",
         .parameters = {takes::node(), takes::op()},
         .summary = "Replace a node's op. It keeps its wiring, and the attributes that the new op has.",
         .example = "set-op relu1 LeakyRelu --attr alpha=0.1",
         .options = {{"--attr", takes::word("NAME=CONTENT").many(), "set an attribute"}},
         .effect = setOp,
         .menu = "Nodes/Replace the op",
         .suitsEveryBlock = true},
        {.name = "set-attr",
         .parameters = {takes::node(), takes::word("NAME"), takes::word("CONTENT").labelled("Value")},
         .summary = "Set an attribute. Lists are separated by commas.",
         .example = "set-attr conv1 strides 2,2",
         .options = {{"--type", takes::word("KIND"),
                      "for an unknown op: int, float, string, tensor, type, ints, floats or strings"}},
         .effect =
             [](Invocation& call) {
                 setAttribute(call, call.node(call.arguments[0]), call.arguments[1], call.arguments[2]);
             }},
        {.name = "unset-attr",
         .parameters = {takes::node(), takes::word("NAME")},
         .summary = "Put an attribute back to its default.",
         .example = "unset-attr conv1 pads",
         .effect = unsetAttribute},
        {.name = "rename-node",
         .parameters = {takes::node(), takes::word("NEW")},
         .summary = "Rename a node.",
         .example = "rename-node @logits classifier",
         .effect =
             [](Invocation& call) { renameNode(call.transaction, call.node(call.arguments[0]), call.arguments[1]); }},
    };
}

} // namespace graft
