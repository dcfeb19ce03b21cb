#include "core/surgery/graph_writer.h"

#include "core/base/format.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/surgery/constants.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

std::string stemOf(const Model& model, NodeId id) {
    const Node& node = model.node(id);
    if (!node.name().empty())
        return node.name();
    return node.output(0) ? model.value(node.output(0)).name : node.opType();
}

NodeId nodeAt(const Model& model, GraphId graph, std::size_t position) {
    return position < model.nodes(graph).size() ? model.nodes(graph)[position] : NodeId{};
}

} // namespace

GraphWriter GraphWriter::before(Transaction& transaction, NodeId node) {
    return {transaction, transaction.model().node(node).graph, node, stemOf(transaction.model(), node)};
}

GraphWriter GraphWriter::after(Transaction& transaction, ValueId value) {
    const Model& model = transaction.model();
    const GraphId graph = model.value(value).graph;
    const NodeId producer = model.producer(value);
    return {transaction, graph, nodeAt(model, graph, producer ? positionOf(model, producer) + 1 : 0),
            model.value(value).name};
}

GraphWriter GraphWriter::insteadOf(Transaction& transaction, NodeId node) {
    const Model& model = transaction.model();
    const GraphId graph = model.node(node).graph;
    GraphWriter writer(transaction, graph, nodeAt(model, graph, positionOf(model, node) + 1), stemOf(model, node));
    transaction.erase(node);
    return writer;
}

ValueId GraphWriter::constant(const Tensor& tensor, std::string_view role) {
    return addConstant(m_transaction, m_graph, formatted("{}_{}", m_stem, role), tensor);
}

ValueId GraphWriter::ints(const Dims& numbers, std::string_view role) {
    return constant(intsTensor(numbers), role);
}

ValueId GraphWriter::scalar(int type, double number, std::string_view role) {
    return constant(scalarTensor(type, number), role);
}

NodeId GraphWriter::add(onnx::NodeProto proto, std::vector<ValueId> inputs, std::vector<ValueId> outputs) {
    const Model& model = m_transaction.model();
    if (proto.name().empty())
        proto.set_name(unusedNodeName(model, formatted("{}_{}", m_stem, proto.op_type())));
    for (std::size_t slot = 0; slot < outputs.size(); ++slot)
        if (!outputs[slot])
            outputs[slot] = m_transaction.add(
                {.graph = m_graph, .name = unusedValueName(model, formatted("{}_output_{}", proto.name(), slot))});
    return m_transaction.insert({m_graph, share(std::move(proto)), std::move(inputs), std::move(outputs)}, m_before);
}

} // namespace graft
