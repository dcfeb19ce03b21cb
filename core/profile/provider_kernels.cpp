#include "core/profile/provider_kernels.h"

#include "core/base/text.h"
#include "core/check/target_rules.h"
#include "core/model/topology.h"
#include "core/runtime/provider_names.h"
#include "core/runtime/run_copy.h"

namespace graft {

/// The runtime names it "<provider>ExecutionProvider_<op>_<number>".
std::optional<std::size_t> partitionNumberOf(const RuntimeEvents::Kernel& kernel) {
    const std::string_view name = kernel.name;
    const std::size_t ending = name.find(providerEnding);
    if (ending == std::string_view::npos || !isSameProvider(name.substr(0, ending), kernel.provider))
        return std::nullopt;
    return parseNumber<std::size_t>(name.substr(name.rfind('_') + 1));
}

OriginsByName originsByPlacement(const RuntimeEvents& events, const Placement& placement) {
    const Model& model = placement.model;
    OriginsByName origins;
    for (const RuntimeEvents::Kernel& kernel : events.kernels) {
        KernelOrigin& origin = origins[kernel.name];
        origin.partition = partitionNumberOf(kernel);
        if (!origin.partition)
            origin.nodes = nodesNamedIn(kernel.name);
        else if (*origin.partition < placement.partitions.size())
            origin.nodes = placement.partitions[*origin.partition].nodes;
        std::erase_if(origin.nodes, [&model](NodeId id) { return !model.has(id); });
    }
    return origins;
}

void inferPartitions(const Model& model, const Shapes& shapes, const RuntimeEvents& events, OriginsByName& origins) {
    // Each node and partition has the place in a run at which it was first called.
    std::map<std::size_t, KernelOrigin*> partitionAt;
    std::unordered_map<NodeId, std::size_t> placeOf;
    std::set<std::size_t> seen;
    for (const KernelCall& call : events.runs.back().calls) {
        if (!seen.insert(call.kernel).second)
            continue;
        KernelOrigin& origin = origins[events.kernels[call.kernel].name];
        if (origin.partition)
            partitionAt[seen.size()] = &origin;
        for (const NodeId id : origin.nodes)
            placeOf.try_emplace(id, seen.size());
    }
    const Table<NodeId, bool> isFoldable = foldableNodes(model, shapes);
    for (const NodeId id : topologicalOrder(model, model.main()).nodes) {
        if (placeOf.contains(id) || isFoldable[id])
            continue;
        std::size_t earliest = 0;
        for (const ValueId input : dependencies(model, id))
            if (const auto before = placeOf.find(model.producer(input)); before != placeOf.end())
                earliest = std::max(earliest, before->second);
        const auto partition = partitionAt.lower_bound(earliest);
        placeOf[id] = partition == partitionAt.end() ? earliest : partition->first;
        if (partition != partitionAt.end())
            partition->second->nodes.push_back(id);
    }
}

} // namespace graft
