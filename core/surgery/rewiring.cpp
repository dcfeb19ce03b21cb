#include "core/surgery/rewiring.h"

#include "core/base/error.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

std::size_t outputSlot(const Model& model, ValueId value) {
    const std::vector<ValueId>& outputs = model.node(model.producer(value)).outputs;
    return static_cast<std::size_t>(std::ranges::find(outputs, value) - outputs.begin());
}

bool isOutputOf(const Model& model, ValueId value, GraphId graph) {
    return std::ranges::contains(model.returnedBy(value), graph);
}

void replaceOutputPorts(Transaction& transaction, GraphId id, ValueId from, ValueId to) {
    Graph graph = transaction.model().graph(id);
    graph.outputs.change(from, [to](Port& port) { port.value = to; });
    transaction.put(id, std::move(graph));
}

} // namespace

NodeId addNode(Transaction& transaction, GraphId graph, const std::string& opType, ValueId output) {
    onnx::NodeProto& proto = *transaction.add_node(graph);
    proto.set_op_type(opType);
    proto.set_name(unusedNodeName(transaction.model(), opType));
    const NodeId id = transaction.takeIn().back();
    transaction.setOutput(id, 0, output ? output : addOutputValue(transaction, id, 0));
    return id;
}

ValueId addOutputValue(Transaction& transaction, NodeId node, std::size_t slot) {
    const Node& record = transaction.model().node(node);
    const std::string stem = formatted("{}_output_{}", record.name().empty() ? record.opType() : record.name(), slot);
    return transaction.add({.graph = record.graph, .name = unusedValueName(transaction.model(), stem)});
}

void moveUses(Transaction& transaction, ValueId from, ValueId to) {
    const Model& model = transaction.model();
    for (const Use& use : std::vector(std::from_range, model.uses(from)))
        transaction.setInput(use.node, use.slot, to);
    for (const GraphId body : std::vector(std::from_range, model.returnedBy(from))) {
        if (body == model.value(from).graph)
            continue;
        const NodeId identity = addNode(transaction, body, "Identity");
        transaction.setInput(identity, 0, to);
        replaceOutputPorts(transaction, body, from, model.node(identity).outputs.front());
    }
}

ValueId detachOutput(Transaction& transaction, ValueId output) {
    const Model& model = transaction.model();
    const NodeId producer = model.producer(output);
    if (!producer)
        fail("\"{}\" is an input or a weight as well as an output, so it cannot be rewired under its name.",
             model.value(output).name);
    const std::size_t slot = outputSlot(model, output);
    const ValueId fresh = addOutputValue(transaction, producer, slot);
    transaction.setOutput(producer, slot, fresh);
    moveUses(transaction, output, fresh);
    return fresh;
}

void feedOutput(Transaction& transaction, ValueId output, ValueId source) {
    const Model& model = transaction.model();
    const GraphId graph = model.value(output).graph;
    const NodeId producer = model.producer(source);
    if (producer && model.value(source).graph == graph && !isOutputOf(model, source, graph)) {
        transaction.setOutput(producer, outputSlot(model, source), output);
        moveUses(transaction, source, output);
    } else {
        transaction.setInput(addNode(transaction, graph, "Identity", output), 0, source);
    }
}

void splice(Transaction& transaction, NodeId node, ValueId value, SpliceTarget target) {
    const Model& model = transaction.model();
    const GraphId graph = model.node(node).graph;
    const ValueId result = model.node(node).outputs.empty() ? ValueId{} : model.node(node).outputs.front();
    if (!result || model.node(node).input(0) || model.isUsed(result))
        fail("{} cannot be put on an edge: its first input and its first output must both be free.",
             describe(model, node));
    std::vector<Use> uses(std::from_range, model.uses(value));
    std::erase_if(uses, [&](const Use& use) {
        const NodeId user = ancestorIn(model, use.node, graph);
        return !user || user == node || target.outputOnly || (target.user && user != target.user);
    });
    const bool takesOutput = !target.user && isOutputOf(model, value, graph);
    if (target.user && uses.empty())
        fail("{} does not use \"{}\".", describe(model, target.user), model.value(value).name);
    if (target.outputOnly && !takesOutput)
        fail("\"{}\" is not an output of {}.", model.value(value).name, graphPath(model, graph));

    ValueId before = value;
    ValueId after = result;
    if (takesOutput && model.producer(value) && model.value(value).graph == graph) {
        before = detachOutput(transaction, value);
        after = value;
        transaction.setOutput(node, 0, after);
    } else if (takesOutput) {
        replaceOutputPorts(transaction, graph, value, result);
    }
    transaction.setInput(node, 0, before);
    for (const Use& use : uses)
        transaction.setInput(use.node, use.slot, after);
}

void importDomain(Transaction& transaction, GraphId graph, const std::string& domain, int version) {
    const Model& model = transaction.model();
    const auto addTo = [&](auto proto) {
        onnx::OperatorSetIdProto& opset = *proto.add_opset_import();
        opset.set_domain(domain);
        opset.set_version(version);
        return share(std::move(proto));
    };
    if (const GraphId outermost = outermostGraph(model, graph);
        outermost != model.main() && opsetOf(model, outermost, domain) == 0) {
        Graph function = model.graph(outermost);
        function.function = addTo(*function.function);
        transaction.put(outermost, std::move(function));
    }
    if (opsetOf(model, model.main(), domain) == 0) {
        Root root = model.root();
        root.proto = addTo(*root.proto);
        transaction.put(std::move(root));
    }
}

void replaceValue(Transaction& transaction, ValueId from, ValueId to) {
    moveUses(transaction, from, to);
    if (isOutputOf(transaction.model(), from, transaction.model().value(from).graph))
        feedOutput(transaction, from, to);
}

void dropUnusedUpstream(Transaction& transaction, std::vector<ValueId> values) {
    const Model& model = transaction.model();
    const auto isUsed = [&model](ValueId output) { return output && model.isUsed(output); };
    for (std::size_t next = 0; next < values.size(); ++next) {
        const NodeId id = values[next] ? model.producer(values[next]) : NodeId{};
        if (!id || std::ranges::any_of(model.node(id).outputs, isUsed))
            continue;
        if (const Shared<OpDef> op = findOp(model, model.node(id)); op && op->mayHaveEffect())
            continue;
        values.append_range(dependencies(model, id));
        transaction.erase(id);
    }
    dropUnusedConstants(transaction, values);
}

void appendOutput(Transaction& transaction, ValueId id) {
    const GraphId graph = transaction.model().value(id).graph;
    Graph record = transaction.model().graph(graph);
    record.outputs.push_back({id, share(onnx::ValueInfoProto()), true});
    transaction.put(graph, std::move(record));
    widenNodesReturning(transaction, graph);
}

std::vector<NodeId> nodesReturning(const Model& model, GraphId graph) {
    if (const NodeId owner = model.graph(graph).owner)
        return {owner};
    return model.graph(graph).function ? model.callsOf(graph) : std::vector<NodeId>();
}

void widenNodesReturning(Transaction& transaction, GraphId graph) {
    const Model& model = transaction.model();
    for (const NodeId id : nodesReturning(model, graph)) {
        // The first output of a Loop's body is its condition.
        const std::size_t count = model.graph(graph).outputs.size() - (model.node(id).is("Loop") ? 1 : 0);
        for (std::size_t slot = model.node(id).outputs.size(); slot < count; ++slot)
            transaction.setOutput(id, slot, addOutputValue(transaction, id, slot));
    }
}

std::vector<GraphId> functionsCalledBy(const Model& model, std::span<const NodeId> nodes) {
    std::set<GraphId> called;
    for (std::vector pending(std::from_range, nodes); !pending.empty();) {
        const Node& node = model.node(pending.back());
        pending.pop_back();
        for (const GraphId body : node.bodies)
            pending.append_range(model.nodes(body));
        if (const GraphId function = calledFunction(model, node); function && called.insert(function).second)
            pending.append_range(model.nodes(function));
    }
    std::vector<GraphId> functions(called.begin(), called.end());
    std::ranges::sort(functions, {}, [&model](GraphId id) { return model.root().functions.positionOf(id); });
    return functions;
}

void changeNode(Transaction& transaction, NodeId id, const std::function<void(onnx::NodeProto&)>& change) {
    Node node = transaction.model().node(id);
    onnx::NodeProto proto = *node.proto;
    change(proto);
    node.proto = share(std::move(proto));
    node.edited = true;
    transaction.put(id, std::move(node));
}

void putAttribute(onnx::NodeProto& node, onnx::AttributeProto attribute) {
    auto& attributes = *node.mutable_attribute();
    const auto found = std::ranges::find(attributes, attribute.name(), &onnx::AttributeProto::name);
    if (found == attributes.end())
        *attributes.Add() = std::move(attribute);
    else
        *found = std::move(attribute);
}

void eraseAttribute(onnx::NodeProto& node, std::string_view name) {
    auto& attributes = *node.mutable_attribute();
    if (const auto found = std::ranges::find(attributes, name, &onnx::AttributeProto::name); found != attributes.end())
        attributes.erase(found);
}

void dropUnusedConstants(Transaction& transaction, std::span<const ValueId> values) {
    const Model& model = transaction.model();
    std::vector<ValueId> weights;
    for (const ValueId id : values) {
        if (!model.has(id) || model.isUsed(id) || !isConstant(model, id))
            continue;
        if (const NodeId producer = model.producer(id))
            transaction.erase(producer);
        // A body's inputs go by position, and training graphs read the main graph's weights unseen.
        else if ((!model.isInput(id) || model.value(id).graph == model.main()) &&
                 model.root().proto->training_info().empty())
            weights.push_back(id);
    }
    transaction.erase(weights);
}

} // namespace graft
