#include "core/edit/command.h"
#include "core/edit/rewiring.h"
#include "core/model/naming.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/ops/literals.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Quantisation annotations and sharding specs refer to values by name, outside the graph's links.
void renameMentions(Transaction& transaction, ValueId id, const std::string& to) {
    const Model& model = transaction.model();
    const std::string from = model.value(id).name;
    const auto update = [&](std::string& name) { name = name == from ? to : name; };
    for (const GraphId graphId : model.graphs()) {
        const Graph& old = model.graph(graphId);
        if (!old.proto || old.proto->quantization_annotation().empty() || findVisible(model, graphId, from) != id)
            continue;
        onnx::GraphProto proto = *old.proto;
        for (onnx::TensorAnnotation& annotation : *proto.mutable_quantization_annotation()) {
            update(*annotation.mutable_tensor_name());
            for (onnx::StringStringEntryProto& parameter : *annotation.mutable_quant_parameter_tensor_names())
                update(*parameter.mutable_value());
        }
        Graph graph = old;
        graph.proto = share(std::move(proto));
        transaction.put(graphId, std::move(graph));
    }
    std::vector<NodeId> nodes{model.producer(id)};
    for (const Use& use : model.uses(id))
        nodes.push_back(use.node);
    for (const NodeId nodeId : nodes) {
        if (!nodeId || model.node(nodeId).proto->device_configurations().empty())
            continue;
        Node node = model.node(nodeId);
        onnx::NodeProto proto = *node.proto;
        for (onnx::NodeDeviceConfigurationProto& configuration : *proto.mutable_device_configurations())
            for (onnx::ShardingSpecProto& spec : *configuration.mutable_sharding_spec())
                update(*spec.mutable_tensor_name());
        node.proto = share(std::move(proto));
        transaction.put(nodeId, std::move(node));
    }
}

bool trainingMentions(const Model& model, const std::string& name) {
    const auto binds = [&name](const onnx::StringStringEntryProto& binding) {
        return binding.key() == name || binding.value() == name;
    };
    const auto reads = [&name](const onnx::NodeProto& node) { return std::ranges::contains(node.input(), name); };
    return std::ranges::any_of(model.root().proto->training_info(), [&](const onnx::TrainingInfoProto& training) {
        return std::ranges::any_of(training.initialization_binding(), binds) ||
               std::ranges::any_of(training.update_binding(), binds) ||
               std::ranges::any_of(training.algorithm().node(), reads);
    });
}

void rename(Invocation& call) {
    const Model& model = call.model;
    const ValueId id = call.value(call.arguments[0]);
    const std::string& name = call.arguments[1];
    Value value = model.value(id);
    if (name == value.name)
        return;
    if (name.empty())
        fail("A value needs a name: in ONNX an empty one means no value at all.");
    for (const ValueId other : model.valuesNamed(name)) {
        const GraphId where = model.value(other).graph;
        if (!isWithin(model, where, value.graph) && !isWithin(model, value.graph, where))
            continue;
        if (model.isDefined(other) != model.isDefined(id) && (model.isUsed(other) || model.isDefined(other)))
            fail("There is already a value called \"{}\". To join the two, use reconnect.", name);
        if (model.isDefined(other) || model.isUsed(other))
            fail("There is already a value called \"{}\" in {}.", name, graphPath(model, where));
        call.transaction.erase(other); // No more than a left-over entry of value_info.
    }
    if (value.graph == model.main() && trainingMentions(model, value.name))
        fail("\"{}\" is used by the model's training information, which Graft does not edit.", value.name);
    renameMentions(call.transaction, id, name);
    value.name = name;
    call.transaction.put(id, std::move(value));
}

/// Adding or removing an output of a body or function changes what its node gives, so that takes `--in`.
GraphId outputGraph(const Invocation& call, ValueId id) {
    const GraphId graph = call.model.value(id).graph;
    if (!call.graph && graph != call.model.main())
        fail("\"{}\" lies inside {}, so it cannot be an output of the model. For an output of that graph, add --in.",
             call.model.value(id).name, graphPath(call.model, graph));
    return call.graph ? call.graph : graph;
}

/// The nodes whose outputs are those of a function or body.
std::vector<NodeId> nodesReturning(const Model& model, GraphId graph) {
    if (const NodeId owner = model.graph(graph).owner)
        return {owner};
    std::vector<NodeId> callers;
    for (const GraphId other : model.graph(graph).function ? model.graphs() : std::vector<GraphId>())
        for (const NodeId id : model.nodes(other))
            if (calledFunction(model, model.node(id)) == graph)
                callers.push_back(id);
    return callers;
}

/// ONNX Runtime crashes on a call with fewer outputs than its function has.
void widenNodesReturning(Transaction& transaction, GraphId graph) {
    const Model& model = transaction.model();
    for (const NodeId id : nodesReturning(model, graph)) {
        // The first output of a Loop's body is its condition.
        const std::size_t count = model.graph(graph).outputs.size() - (model.node(id).is("Loop") ? 1 : 0);
        for (std::size_t slot = model.node(id).outputs.size(); slot < count; ++slot)
            transaction.setOutput(id, slot, addOutputValue(transaction, id, slot));
    }
}

void narrowCalls(Transaction& transaction, GraphId function, std::size_t slot) {
    const Model& model = transaction.model();
    for (const NodeId id : nodesReturning(model, function)) {
        Node node = model.node(id);
        if (slot >= node.outputs.size())
            continue;
        if (model.isUsed(node.outputs[slot]))
            fail("That output is in use: {} gives it as \"{}\".", describe(model, id),
                 model.value(node.outputs[slot]).name);
        node.outputs.erase(node.outputs.begin() + static_cast<std::ptrdiff_t>(slot));
        transaction.put(id, std::move(node));
    }
}

void addOutput(Invocation& call) {
    for (const std::string& reference : call.arguments) {
        const ValueId id = call.value(reference);
        const GraphId graph = outputGraph(call, id);
        if (call.model.value(id).graph != graph)
            fail("\"{}\" comes from outside {}. Pass it through an Identity first.", reference,
                 graphPath(call.model, graph));
        if (!call.model.isDefined(id))
            fail("\"{}\" cannot be an output, because nothing makes it.", reference);
        if (std::ranges::contains(call.model.returnedBy(id), graph)) {
            call.report.notes.push_back(formatted("\"{}\" is an output already.", reference));
            continue;
        }
        Graph record = call.model.graph(graph);
        record.outputs.push_back({id, share(onnx::ValueInfoProto()), true});
        call.transaction.put(graph, std::move(record));
        widenNodesReturning(call.transaction, graph);
    }
}

void removeOutput(Invocation& call) {
    for (const std::string& reference : call.arguments) {
        const ValueId id = call.value(reference);
        const GraphId graph = outputGraph(call, id);
        Graph record = call.model.graph(graph);
        for (std::size_t slot = record.outputs.size(); record.function && slot-- > 0;)
            if (record.outputs[slot].value == id)
                narrowCalls(call.transaction, graph, slot);
        if (std::erase_if(record.outputs, [id](const Port& port) { return port.value == id; }) == 0)
            fail("\"{}\" is not an output of {}.", reference, graphPath(call.model, graph));
        call.transaction.put(graph, std::move(record));
    }
}

void setShape(Invocation& call) {
    const Model& model = call.model;
    const ValueId id = call.value(call.arguments[0]);
    Value value = model.value(id);
    if (!model.isInput(id) || value.graph != model.main() || value.isWeight())
        fail("\"{}\" is not an input of the model; other shapes follow from those of the inputs, which are: {}.",
             value.name,
             joined(requiredInputs(model), ", ", [&model](ValueId input) { return model.value(input).name; }));
    Graph graph = model.graph(value.graph);
    Port& port = *std::ranges::find(graph.inputs, id, &Port::value);
    if (!port.info->type().has_tensor_type())
        fail("The input \"{}\" is not a tensor, so it has no shape.", value.name);

    onnx::TensorShapeProto shape = parseShape(call.arguments[1]);
    const onnx::TensorShapeProto& old = port.info->type().tensor_type().shape();
    for (int axis = 0; axis < shape.dim_size() && shape.dim_size() == old.dim_size(); ++axis)
        if (old.dim(axis).has_denotation())
            shape.mutable_dim(axis)->set_denotation(old.dim(axis).denotation());
    if (port.info->type().tensor_type().has_shape() && shape.SerializeAsString() == old.SerializeAsString())
        return;
    onnx::ValueInfoProto info = *port.info;
    *info.mutable_type()->mutable_tensor_type()->mutable_shape() = std::move(shape);
    value.declared = port.info = share(std::move(info));
    value.edited = true;
    call.transaction.put(value.graph, std::move(graph));
    call.transaction.put(id, std::move(value));
}

} // namespace

std::vector<Command> valueCommands() {
    return {
        {"rename", {"OLD", "NEW"}, "Rename a value, everywhere.", "rename input.1 image", {}, rename},
        {"add-output", {"VALUE..."}, "Make values outputs of the model.", "add-output pooled", {}, addOutput},
        {"remove-output",
         {"VALUE..."},
         "Stop values being outputs. Their nodes stay.",
         "remove-output pooled",
         {},
         removeOutput},
        {"set-shape",
         {"INPUT", "SHAPE"},
         "Set the shape of an input: sizes, names, or ? for an unnamed size.",
         "set-shape image batch,3,640,640",
         {},
         setShape},
    };
}

} // namespace graft
