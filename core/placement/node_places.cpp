#include "core/placement/node_places.h"

#include "core/check/target_rules.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"
#include "core/runtime/provider_names.h"
#include "core/runtime/run_session.h"

#include <QRegularExpression>
#include <onnx/defs/schema.h>

namespace graft {
namespace {

/// Kernels on a device keep these values in the CPU's memory, so none is copied.
bool staysInHostMemory(const Node& maker, const Node& user, ValueId value) {
    const bool readsSizes = user.isOneOf("Reshape Expand Slice Squeeze Unsqueeze Tile Pad Split Resize TopK") ||
                            user.opType().starts_with("Reduce");
    return maker.isOneOf("Shape Size") || user.isOneOf("Range ConstantOfShape") ||
           (readsSizes && user.input(0) != value);
}

/// Whether the runtime made the node of that name from the definition of an op.
bool isOfDefinition(const std::string& name) {
    return name.empty() || name.starts_with("_inlfunc_");
}

/// Turns the runtime's account, which is of the model after its basic optimizations, into one of the user's nodes.
class PlaceTracer {
public:
    PlaceTracer(const Model& model, const Shapes& shapes, const std::string& provider)
        : m_model(model), m_isFoldable(foldableNodes(model, shapes)), m_placement{model, providerTitle(provider)} {}

    Placement trace(const ProviderAssignment& assignment, const RunCopier& copier) {
        std::ranges::for_each(assignment.parts, std::bind_front(&PlaceTracer::takePart, this));
        traceGraph(m_model.main());
        takeReasons(assignment.log, copier);
        return std::move(m_placement);
    }

private:
    const NodePlacement& at(NodeId id) const { return m_placement.nodes[id]; }
    bool isPlaced(NodeId id) const { return id && !at(id).provider.empty(); }
    bool computes(NodeId id) const { return isPlaced(id) && !(at(id).isRemoved && m_isFoldable[id]); }

    void takePart(const ProviderAssignment::Part& part) {
        NodePlacement place{part.provider};
        if (compilesGraphs(part.provider)) {
            place.partition = m_placement.partitions.size();
            m_placement.partitions.push_back({part.provider});
        }
        const auto names = part.nodes | std::views::keys;
        if (place.partition && std::ranges::any_of(names, isOfDefinition))
            m_partitionsWithDefinitions.insert(*place.partition);
        if (place.partition && std::ranges::all_of(names, isOfDefinition))
            m_unclaimedPartitions.push_back(place);
        for (const auto& [name, opType] : part.nodes) {
            if (isOfDefinition(name))
                m_providersOfDefinitions.insert(part.provider);
            for (const NodeId id : nodesNamedIn(name)) {
                // A node that the runtime has put in is often named after its neighbor.
                if (!m_model.has(id) || m_hasOwnOp[id] || m_model.node(id).is("Constant"))
                    continue;
                m_hasOwnOp.edit(id) = m_model.node(id).opType() == opType;
                m_placement.nodes.edit(id) = place;
            }
        }
    }

    void placeLike(NodeId id, NodeId other, bool isRemoved) {
        if (!isPlaced(id) && isPlaced(other))
            m_placement.nodes.edit(id) = {at(other).provider, at(other).partition, isRemoved};
    }

    /// The runtime replaces an op that no provider has by its definition, whose nodes have no names.
    bool mayBeExpanded(NodeId id) const {
        const Shared<OpDef> op =
            m_providersOfDefinitions.empty() || m_isFoldable[id] ? nullptr : findOp(m_model, m_model.node(id));
        return op && op->schema && (op->schema->HasFunction() || op->schema->HasContextDependentFunction());
    }

    void placeUnnamed(NodeId id) {
        const bool isExpanded = mayBeExpanded(id);
        if (isExpanded && m_providersOfDefinitions.contains("CPU") && !isCpuProvider(m_placement.provider)) {
            m_placement.nodes.edit(id) = {
                .provider = "CPU",
                .reason = "The runtime expanded it into its definition, and such nodes are on the CPU."};
            return;
        }
        if (isExpanded)
            return placeExpanded(id);
        // A fused node is named after its first part.
        for (const ValueId input : dependencies(m_model, id))
            if (const NodeId producer = m_model.producer(input); computes(producer) && m_model.uses(input).size() == 1)
                placeLike(id, producer, true);
    }

    /// It lies with a neighbor whose partition has nodes of definitions, or else in one that has only such nodes.
    void placeExpanded(NodeId id) {
        std::vector<NodeId> neighbors;
        for (const ValueId input : dependencies(m_model, id))
            neighbors.push_back(m_model.producer(input));
        for (const ValueId output : m_model.node(id).outputs)
            for (const Use& use : m_model.uses(output))
                neighbors.push_back(use.node);
        for (const NodeId neighbor : neighbors) {
            const std::optional<std::size_t> partition = at(neighbor).partition;
            if (computes(neighbor) && m_providersOfDefinitions.contains(at(neighbor).provider) &&
                (!partition || m_partitionsWithDefinitions.contains(*partition)))
                placeLike(id, neighbor, false);
        }
        if (!isPlaced(id) && !m_unclaimedPartitions.empty()) {
            m_placement.nodes.edit(id) = m_unclaimedPartitions.front();
            m_unclaimedPartitions.erase(m_unclaimedPartitions.begin());
        }
    }

    void traceGraph(GraphId graph) {
        std::vector<NodeId> order = topologicalOrder(m_model, graph).nodes;
        std::erase_if(order, [this](NodeId id) { return m_model.node(id).is("Constant"); });
        const NodeId owner = m_model.graph(graph).owner;
        const bool isCompiledWithOwner = owner && !at(owner).isRemoved && compilesGraphs(at(owner).provider);
        for (const NodeId id : order) {
            if (isCompiledWithOwner)
                m_placement.nodes.edit(id) = {at(owner).provider, at(owner).partition};
            else if (!isPlaced(id))
                placeUnnamed(id);
        }
        for (const NodeId id : order | std::views::reverse)
            for (const ValueId output : m_model.node(id).outputs)
                for (const Use& use : m_model.uses(output))
                    placeLike(id, use.node, !mayBeExpanded(id));
        for (const NodeId id : order) {
            for (const ValueId input : dependencies(m_model, id))
                placeLike(id, m_model.producer(input), !mayBeExpanded(id));
            placeLike(id, owner, true);
            if (isPlaced(id))
                continue;
            if (mayBeExpanded(id))
                m_placement.nodes.edit(id) = {*m_providersOfDefinitions.begin()};
            else
                m_placement.nodes.edit(id) = {.provider = "CPU", .isRemoved = true};
        }
        formPartitions(order);
        findCopies(order);
        for (const NodeId id : order)
            for (const GraphId body : m_model.node(id).bodies)
                traceGraph(body);
    }

    /// A provider with a kernel for each node has no partitions of its own. Its nodes are grouped by how often the
    /// work has changed hands before them.
    void formPartitions(const std::vector<NodeId>& order) {
        Table<NodeId, int> stages;
        std::map<std::pair<std::string, int>, std::size_t> partitionOfStage;
        for (const NodeId id : order) {
            NodePlacement& place = m_placement.nodes.edit(id);
            int stage = isCpuProvider(place.provider) ? 0 : 1;
            for (const ValueId input : dependencies(m_model, id))
                if (const NodeId producer = m_model.producer(input); computes(producer))
                    stage = std::max(stage, stages[producer] + (at(producer).provider == place.provider ? 0 : 1));
            stages.edit(id) = stage;
            const bool isFallback = isCpuProvider(place.provider) && !isCpuProvider(m_placement.provider);
            if (place.isRemoved || isFallback)
                continue;
            if (!place.partition) {
                const auto [entry, isNew] =
                    partitionOfStage.try_emplace({place.provider, stage}, m_placement.partitions.size());
                if (isNew)
                    m_placement.partitions.push_back({place.provider});
                place.partition = entry->second;
            }
            m_placement.partitions[place.partition.value_or(0)].nodes.push_back(id);
        }
    }

    void findCopies(const std::vector<NodeId>& order) {
        for (const NodeId id : order) {
            for (const ValueId input : m_model.node(id).inputs) {
                const NodeId producer = input ? m_model.producer(input) : NodeId{};
                if (at(id).isRemoved || !computes(producer) || at(producer).provider == at(id).provider)
                    continue;
                const bool hasKernels = !compilesGraphs(at(producer).provider) && !compilesGraphs(at(id).provider);
                if (hasKernels && staysInHostMemory(m_model.node(producer), m_model.node(id), input))
                    continue;
                if (m_copied.emplace(input, at(id).provider).second)
                    m_placement.copies.push_back({input, at(producer).provider, at(id).provider});
            }
        }
    }

    void takeReasons(const std::vector<std::string>& log, const RunCopier& copier) {
        static const QRegularExpression refusal("not found|not support|unsupported|fail|fall ?back|cannot",
                                                QRegularExpression::CaseInsensitiveOption);
        constexpr qsizetype longest = 300;
        std::string providerError;
        for (const std::string& line : log) {
            // Of the lines that name no node, the log has only the errors of a provider that took nothing.
            if (nodesNamedIn(line).empty() && providerError.empty())
                providerError = "The runtime says: " + copier.translate(line);
            if (!QString::fromStdString(line).contains(refusal))
                continue;
            for (const NodeId id : nodesNamedIn(line)) {
                if (!m_model.has(id) || !m_placement.fellBack(id) || !at(id).reason.empty())
                    continue;
                const QString words = QString::fromStdString(copier.translate(line)).left(longest);
                m_placement.nodes.edit(id).reason = "The runtime says: " + words.toStdString();
            }
        }
        for (const NodeId id : m_placement.placedNodes())
            if (m_placement.fellBack(id) && at(id).reason.empty())
                m_placement.nodes.edit(id).reason = providerError;
    }

    const Model& m_model;
    Table<NodeId, bool> m_isFoldable;
    Placement m_placement;
    Table<NodeId, bool> m_hasOwnOp;
    std::set<std::string> m_providersOfDefinitions;
    std::set<std::size_t> m_partitionsWithDefinitions;
    std::vector<NodePlacement> m_unclaimedPartitions;
    std::set<std::pair<ValueId, std::string>> m_copied;
};

} // namespace

Placement placeNodes(const Model& model, const Shapes& shapes, const RuntimeOptions& options, Runtime& runtime,
                     const Progress& progress) {
    // Loading takes only the types of the inputs.
    ValueData inputs;
    for (const ValueId id : requiredInputs(model))
        inputs[id].tensor.type = elementTypeOf(shapes.type(id));
    std::vector<ValueId> outputs;
    for (const ValueId id : modelOutputs(model))
        if (!inputs.contains(id) && !std::ranges::contains(outputs, id))
            outputs.push_back(id);
    if (outputs.empty())
        fail("The model computes no output, so it has no nodes to place.");
    RunCopier copier(model, shapes, runtime.scratch());
    RunnableModel runnable = copier.request(neededNodes(model, outputs), inputs, outputs, options).model;
    runnable.prepacks = false;
    try {
        return PlaceTracer(model, shapes, options.provider).trace(runtime.assignment(runnable, progress), copier);
    } catch (const RuntimeFailure& error) {
        fail("The model does not load on {}, so its nodes have no places. {}", providerTitle(options.provider),
             copier.translate(error.what()));
    }
}

} // namespace graft
