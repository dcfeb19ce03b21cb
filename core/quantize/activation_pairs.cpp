#include "core/quantize/activation_pairs.h"

#include "core/surgery/graph_writer.h"
#include "core/surgery/rewiring.h"

#include <onnx_builders.h>

namespace graft {
namespace {

/// The runtime carries a pair forward across these ops.
bool followsDequantizer(const Model& model, ValueId id) {
    NodeId maker = model.producer(id);
    while (maker && model.node(maker).isOneOf("MaxPool Reshape Transpose Squeeze Unsqueeze Slice"))
        maker = model.producer(model.node(maker).input(0));
    return maker && model.node(maker).is("DequantizeLinear");
}

/// ONNX Runtime would move a QuantizeLinear in front of a MaxPool. Its kernel for integers is very slow in the layout
/// of floats, so a Sum of one input holds the pair back.
ValueId pastFloatPool(Transaction& transaction, ValueId id) {
    const NodeId maker = transaction.model().producer(id);
    if (!maker || !transaction.model().node(maker).is("MaxPool"))
        return id;
    GraphWriter graph = GraphWriter::after(transaction, id);
    return ops::Sum(graph).data_0({id}).build();
}

} // namespace

void shieldFloatNodes(Transaction& transaction, const std::unordered_set<NodeId>& kept) {
    const Model& model = transaction.model();
    for (const NodeId id : std::vector(std::from_range, model.nodes(model.main()))) {
        const Node node = model.node(id);
        const bool isFloatLayer = node.isOneOf("Conv ConvTranspose Gemm") && !followsDequantizer(model, node.input(1));
        const bool mustStayFloat = isFloatLayer || isUnsafePool(node) || (kept.contains(id) && hasIntegerKernel(node));
        if (!mustStayFloat || !followsDequantizer(model, node.input(0)))
            continue;
        GraphWriter graph(transaction, model.main(), id, GraphWriter::before(transaction, id).stem() + "_stays_float");
        transaction.setInput(id, 0, ops::Sum(graph).data_0({node.input(0)}).build());
    }
}

ValueId ActivationPairs::addPair(Transaction& transaction, ValueId source, const ActivationGrid& grid,
                                 ValueId result) const {
    GraphWriter graph = GraphWriter::after(transaction, source);
    const ValueId scale = graph.scalar(dtype::float32, grid.scale, "scale");
    const ValueId zeroPoint = graph.scalar(m_type, grid.zeroPoint, "zero_point");
    const ValueId codes = ops::QuantizeLinear(graph).x(source).y_scale(scale).y_zero_point(zeroPoint).build();
    return ops::DequantizeLinear(graph).x(codes).x_scale(scale).x_zero_point(zeroPoint).build(result);
}

void ActivationPairs::write(Transaction& transaction) const {
    const Model& model = transaction.model();
    // The DequantizeLinear takes the value over, so that its users and the model's outputs need no change.
    for (const ValueId id : m_regions.made) {
        const NodeId maker = model.producer(id);
        const ValueId unrounded = addOutputValue(transaction, maker, 0);
        transaction.setOutput(maker, 0, unrounded);
        addPair(transaction, unrounded, gridOf(id), id);
    }
    std::map<ValueId, ValueId> copies;
    for (const Use& reader : m_regions.readers) {
        const ValueId id = model.node(reader.node).input(reader.slot);
        if (m_regions.made.contains(id))
            continue;
        if (!copies.contains(id))
            copies[id] = addPair(transaction, m_isForCpu ? pastFloatPool(transaction, id) : id, gridOf(id), {});
        transaction.setInput(reader.node, reader.slot, copies[id]);
    }
}

} // namespace graft
