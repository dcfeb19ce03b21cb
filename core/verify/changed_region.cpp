#include "core/verify/changed_region.h"

#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "core/runtime/run_session.h"
#include "core/surgery/constants.h"
#include "core/tensor/stored_data.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

class Unchanged {
public:
    Unchanged(const Model& before, const Model& after) : m_before(before), m_after(after) {}

    bool isNode(NodeId id) {
        if (!m_before.has(id))
            return false;
        const Node& old = m_before.node(id);
        const Node& node = m_after.node(id);
        if (old.proto != node.proto || old.inputs.size() != node.inputs.size() || old.outputs != node.outputs)
            return false;
        const auto versionOf = [&node](const Model& model) {
            return standardOp(std::string(node.domain()), node.opType(), opsetOf(model, node.graph, node.domain()));
        };
        const std::vector<GraphId> inner = innerGraphs(m_after, node);
        return old.graph == node.graph && versionOf(m_before) == versionOf(m_after) &&
               inner == innerGraphs(m_before, old) &&
               std::ranges::all_of(inner, [this](GraphId graph) { return isGraph(graph); }) &&
               std::ranges::equal(old.inputs, node.inputs,
                                  [this](ValueId was, ValueId is) { return isInput(was, is); });
    }

    /// True too for a value that has no stored data.
    bool isData(ValueId id) {
        if (!id || !hasStoredData(m_after, id))
            return true;
        if (const NodeId constant = m_after.producer(id))
            return isNode(constant);
        return m_before.has(id) && m_before.value(id).initializer == m_after.value(id).initializer &&
               m_before.value(id).sparseInitializer == m_after.value(id).sparseInitializer;
    }

private:
    /// A constant may have become a weight, or been merged with its equal.
    bool isInput(ValueId old, ValueId now) {
        if (old == now && isData(now))
            return true;
        const NodeId copier = old ? m_before.producer(old) : NodeId{};
        if (copier && m_before.node(copier).is("Identity"))
            old = m_before.node(copier).input(0);
        if (!old || !now || !storedTensor(m_before, old) || !storedTensor(m_after, now) || m_before.isInput(old))
            return false;
        const Tensor oldShape = storedShape(m_before, old);
        const Tensor shape = storedShape(m_after, now);
        if (oldShape.type != shape.type || oldShape.dims != shape.dims || shape.type == dtype::string)
            return false;
        return storedTensor(m_before, old) == storedTensor(m_after, now) ||
               loadConstant(m_before, old).bytes.view() == loadConstant(m_after, now).bytes.view();
    }

    bool isGraph(GraphId id) {
        // A function that calls itself finds its own entry.
        if (const auto [known, isNew] = m_graphs.try_emplace(id, true); !isNew)
            return known->second;
        const Graph& old = m_before.graph(id);
        const Graph& graph = m_after.graph(id);
        const bool isSame =
            old.function == graph.function && std::ranges::equal(old.inputs, graph.inputs) &&
            std::ranges::equal(old.outputs, graph.outputs) &&
            std::ranges::all_of(graph.outputs, [this](const Port& port) { return isData(port.value); }) &&
            std::ranges::all_of(m_after.nodes(id), [this](NodeId node) { return isNode(node); });
        m_graphs[id] = isSame;
        return isSame;
    }

    const Model& m_before;
    const Model& m_after;
    std::unordered_map<GraphId, bool> m_graphs;
};

} // namespace

ChangedRegion changedRegion(const Model& before, const Model& after) {
    Unchanged unchanged(before, after);
    ChangedRegion region;
    Table<NodeId, bool> isChanged;
    std::set<ValueId> inputs;
    std::set<ValueId> outputs;
    for (const NodeId id : neededNodes(after, modelOutputs(after))) {
        if (!unchanged.isNode(id)) {
            isChanged.edit(id) = true;
            region.nodes.push_back(id);
        }
        for (const ValueId input : dependencies(after, id)) {
            const NodeId producer = after.producer(input);
            if (producer && !hasStoredData(after, input) && isChanged[producer] != isChanged[id])
                (isChanged[id] ? inputs : outputs).insert(input);
        }
    }
    for (const ValueId id : modelOutputs(after))
        if (isChanged[after.producer(id)] || !unchanged.isData(id))
            outputs.insert(id);
    region.inputs.assign_range(inputs);
    region.outputs.assign_range(outputs);
    return region;
}

} // namespace graft
