#include "core/rewrite/renaming.h"

#include "core/base/error.h"
#include "core/model/naming.h"
#include "core/model/topology.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Quantisation annotations and sharding specs refer to values by name, outside the graph's links.
void renameMentions(Transaction& transaction, ValueId id, const std::string& to) {
    const Model& model = transaction.model();
    const std::string from = model.value(id).name;
    const auto update = [&](std::string& name) { name = name == from ? to : name; };
    for (const GraphId graphId : model.annotatedGraphs().toVector()) {
        const Graph& old = model.graph(graphId);
        if (findVisible(model, graphId, from) != id)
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

} // namespace

void renameValue(Transaction& transaction, ValueId id, const std::string& name) {
    const Model& model = transaction.model();
    Value value = model.value(id);
    if (name == value.name)
        return;
    if (name.empty())
        fail("A value needs a name: in ONNX an empty one means no value at all.");
    for (const ValueId other : valuesInReach(model, value.graph, name)) {
        const GraphId where = model.value(other).graph;
        if (model.isDefined(other) != model.isDefined(id) && (model.isUsed(other) || model.isDefined(other)))
            fail("There is already a value called \"{}\". To join the two, use reconnect.", name);
        if (model.isDefined(other) || model.isUsed(other))
            fail("There is already a value called \"{}\" in {}.", name, graphPath(model, where));
        transaction.erase(other); // No more than a left-over entry of value_info.
    }
    if (value.graph == model.main() && trainingMentions(model, value.name))
        fail("\"{}\" is used by the model's training information, which Graft does not edit.", value.name);
    renameMentions(transaction, id, name);
    value.name = name;
    transaction.put(id, std::move(value));
}

void renameNode(Transaction& transaction, NodeId id, const std::string& name) {
    Node node = transaction.model().node(id);
    if (node.name() == name)
        return;
    requireFreeNodeName(transaction.model(), name, node.graph);
    onnx::NodeProto proto = *node.proto;
    proto.set_name(name);
    node.proto = share(std::move(proto));
    transaction.put(id, std::move(node));
}

void requireFreeNodeName(const Model& model, const std::string& name, GraphId graph) {
    if (!model.nodesNamed(name, graph, 1).empty())
        fail("There is already a node called \"{}\".", name);
}

} // namespace graft
