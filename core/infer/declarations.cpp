#include "core/infer/declarations.h"

#include "core/formula/formula.h"
#include "core/infer/fact.h"
#include "core/model/topology.h"
#include "core/model/transaction.h"
#include "core/model/type_text.h"

#include <unordered_map>

namespace graft {
namespace {

/// Marks all values that depend on some nodes and values.
class DownstreamMarker {
public:
    explicit DownstreamMarker(const Model& model) : m_model(model) {}

    Table<ValueId, bool> run(std::vector<NodeId> nodes, std::span<const ValueId> values) {
        if (nodes.empty() && values.empty())
            return {};
        for (const GraphId graph : m_model.graphs())
            for (const NodeId id : m_model.nodes(graph))
                if (const GraphId function = calledFunction(m_model, m_model.node(id)))
                    m_callers[function].push_back(id);
        m_pendingNodes = std::move(nodes);
        for (const ValueId id : values)
            mark(id);
        while (!m_pendingNodes.empty() || !m_pendingValues.empty()) {
            for (const NodeId id : std::exchange(m_pendingNodes, {}))
                passThrough(id);
            for (const ValueId id : std::exchange(m_pendingValues, {}))
                passOn(id);
        }
        return std::move(m_values);
    }

private:
    void mark(ValueId id) {
        if (id && !std::exchange(m_values.edit(id), true))
            m_pendingValues.push_back(id);
    }

    void markInputs(GraphId graph) {
        for (const Port& input : m_model.graph(graph).inputs)
            mark(input.value);
    }

    void passThrough(NodeId id) {
        if (std::exchange(m_nodes.edit(id), true))
            return;
        const Node& node = m_model.node(id);
        for (const ValueId output : node.outputs)
            mark(output);
        for (const GraphId body : node.bodies)
            markInputs(body);
        if (const GraphId function = calledFunction(m_model, node))
            markInputs(function);
    }

    void passOn(ValueId id) {
        for (const Use& use : m_model.uses(id))
            m_pendingNodes.push_back(use.node);
        for (const GraphId graph : m_model.returnedBy(id)) {
            if (const NodeId owner = m_model.graph(graph).owner)
                m_pendingNodes.push_back(owner);
            m_pendingNodes.append_range(m_callers[graph]);
        }
    }

    const Model& m_model;
    std::unordered_map<GraphId, std::vector<NodeId>> m_callers;
    Table<ValueId, bool> m_values;
    Table<NodeId, bool> m_nodes;
    std::vector<NodeId> m_pendingNodes;
    std::vector<ValueId> m_pendingValues;
};

std::vector<NodeId> nodesThat(const Model& model, const std::function<bool(NodeId)>& test) {
    std::vector<NodeId> nodes;
    for (const GraphId graph : model.graphs())
        nodes.append_range(model.nodes(graph) | std::views::filter(test));
    return nodes;
}

/// The values whose sizes ONNX's checker may work out otherwise than the runtime does.
Table<ValueId, bool> disputedValues(const Model& model, const Shapes& shapes) {
    const auto isDisputed = [&shapes](NodeId id) { return shapes.result(id) && shapes.result(id)->isDisputed; };
    return DownstreamMarker(model).run(nodesThat(model, isDisputed), {});
}

/// The true size would fail the checker, and the checker's would be a lie, so neither is stated.
void clearNewSizes(onnx::TypeProto& type, const onnx::TypeProto& claim) {
    onnx::TensorShapeProto* shape = innerShape(type);
    const auto& claimed = claim.tensor_type().shape().dim();
    for (int axis = 0; shape && axis < shape->dim_size(); ++axis) {
        onnx::TensorShapeProto::Dimension& dim = *shape->mutable_dim(axis);
        if (axis >= claimed.size() || claimed[axis].dim_value() != dim.dim_value())
            dim.clear_dim_value();
    }
}

class Refresher {
public:
    Refresher(const Model& model, const Shapes& shapes)
        : m_model(model), m_shapes(shapes), m_stale(staleValues(model)), m_disputed(disputedValues(model, shapes)) {
        for (const Symbol& symbol : inputSymbols(model))
            if (symbol.madeUp)
                m_madeUpNames.insert(symbol.name);
    }

    Graph refreshed(GraphId id) const {
        Graph graph = m_model.graph(id);
        const bool inFunction = outermostGraph(m_model, id) != m_model.main();
        for (Port port : std::exchange(graph.valueInfo, {})) {
            if (!m_model.has(port.value))
                continue;
            // Other calls than the ones that we have seen may come, so a function's claims are only dropped.
            if (m_stale[port.value] && (inFunction || !m_shapes.type(port.value)))
                continue;
            refresh(port, false);
            graph.valueInfo.push_back(std::move(port));
        }
        if (graph.function)
            return graph;
        for (Port output : std::exchange(graph.outputs, {})) {
            refresh(output, id == m_model.main());
            graph.outputs.push_back(std::move(output));
        }
        for (Port input : std::exchange(graph.inputs, {})) {
            if (graph.owner || m_model.value(input.value).isWeight())
                refresh(input, false);
            graph.inputs.push_back(std::move(input));
        }
        return graph;
    }

private:
    bool usesMadeUpName(const std::string& formula) const {
        bool uses = false;
        Formula::parse(formula, [&](const std::string& name) {
            uses = uses || m_madeUpNames.contains(name);
            return Formula::symbol(name);
        });
        return uses;
    }

    void refresh(Port& port, bool needsRank) const {
        const onnx::TypeProto* inferred = m_shapes.type(port.value);
        if (!m_stale[port.value] && !port.added)
            return;
        const Shared<onnx::ValueInfoProto>& declared =
            port.info->has_type() ? port.info : m_model.value(port.value).declared;
        if (!inferred && !declared)
            return;
        onnx::ValueInfoProto info = *port.info;
        const onnx::TypeProto claim = declared ? declared->type() : onnx::TypeProto();
        if (declared && !m_stale[port.value])
            *info.mutable_type() = claim;
        else
            *info.mutable_type() =
                reconciled(claim, inferred ? *inferred : claim, inferred && shapeOf(inferred), needsRank);
        if (m_disputed[port.value])
            clearNewSizes(*info.mutable_type(), claim);
        port.info = share(std::move(info));
    }

    onnx::TypeProto reconciled(const onnx::TypeProto& claim, onnx::TypeProto type, bool isInferred,
                               bool needsRank) const {
        const onnx::TensorShapeProto* claimed = shapeOf(&claim);
        if (!isInferred)
            clearShapes(type);
        if (onnx::TensorShapeProto* inner = type.has_tensor_type() ? nullptr : innerShape(type))
            for (onnx::TensorShapeProto::Dimension& dim : *inner->mutable_dim())
                if (isOpaque(dim.dim_param()) || usesMadeUpName(dim.dim_param()))
                    dim.Clear();
        if (!type.has_tensor_type() || (!isInferred && !(needsRank && claimed)))
            return type;
        // The checker wants a rank on the model's outputs, so one that cannot be inferred keeps the old.
        onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
        while (!isInferred && shape.dim_size() < claimed->dim_size())
            shape.add_dim();
        for (int axis = 0; axis < shape.dim_size(); ++axis) {
            onnx::TensorShapeProto::Dimension& dim = *shape.mutable_dim(axis);
            if (isOpaque(dim.dim_param()) || usesMadeUpName(dim.dim_param()))
                dim.clear_dim_param();
            // A name says no more than "any size", and programs look for it.
            const bool hadName =
                claimed && claimed->dim_size() == shape.dim_size() && claimed->dim(axis).has_dim_param();
            if (hadName && dim.value_case() == onnx::TensorShapeProto::Dimension::VALUE_NOT_SET)
                dim = claimed->dim(axis);
        }
        return type;
    }

    const Model& m_model;
    const Shapes& m_shapes;
    Table<ValueId, bool> m_stale;
    Table<ValueId, bool> m_disputed;
    std::set<std::string> m_madeUpNames;
};

} // namespace

Table<ValueId, bool> staleValues(const Model& model) {
    std::vector<ValueId> values = model.values();
    std::erase_if(values, [&model](ValueId id) { return !model.value(id).edited; });
    return DownstreamMarker(model).run(nodesThat(model, [&model](NodeId id) { return model.node(id).edited; }), values);
}

Model withTrueDeclarations(Model model, const Shapes& shapes) {
    const Refresher refresher(model, shapes);
    Transaction transaction(model);
    for (const GraphId id : model.graphs())
        transaction.put(id, refresher.refreshed(id));
    transaction.commit();
    return model;
}

} // namespace graft
