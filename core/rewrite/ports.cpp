#include "core/rewrite/ports.h"

#include "core/surgery/rewiring.h"

#include <onnx/onnx_pb.h>

namespace graft {

void makeInput(Transaction& transaction, ValueId id, onnx::ValueInfoProto declaration) {
    const Model& model = transaction.model();
    if (const NodeId producer = model.producer(id)) {
        const std::vector<ValueId>& outputs = model.node(producer).outputs;
        const auto slot = static_cast<std::size_t>(std::ranges::find(outputs, id) - outputs.begin());
        transaction.setOutput(producer, slot, addOutputValue(transaction, producer, slot));
    }
    const Value value{.graph = model.value(id).graph,
                      .name = model.value(id).name,
                      .declared = share(std::move(declaration)),
                      .edited = true};
    Graph graph = model.graph(value.graph);
    graph.initializers.erase(id);
    graph.valueInfo.erase(id);
    const Port port{id, value.declared};
    if (graph.inputs.contains(id))
        graph.inputs.change(id, [&port](Port& old) { old = port; });
    else
        graph.inputs.push_back(port);
    transaction.put(value.graph, std::move(graph));
    transaction.put(id, value);
}

void declareInput(Transaction& transaction, ValueId id, const std::function<void(onnx::TypeProto&)>& change) {
    Value value = transaction.model().value(id);
    Graph graph = transaction.model().graph(value.graph);
    const Port& port = *graph.inputs.find(id);
    onnx::ValueInfoProto info = *port.info;
    change(*info.mutable_type());
    if (info.SerializeAsString() == port.info->SerializeAsString())
        return;
    value.declared = share(std::move(info));
    graph.inputs.change(id, [&value](Port& input) { input.info = value.declared; });
    value.edited = true;
    transaction.put(value.graph, std::move(graph));
    transaction.put(id, std::move(value));
}

} // namespace graft
