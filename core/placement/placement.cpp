#include "core/placement/placement.h"

#include "core/base/text.h"
#include "core/check/target_rules.h"
#include "core/model/topology.h"
#include "core/placement/flat_model.h"
#include "core/placement/node_places.h"
#include "core/runtime/provider_names.h"

namespace graft {
namespace {

/// The target's words come first, since they go with a fix.
void explainByTarget(Placement& placement, const Shapes& shapes) {
    const std::optional<Target> target = builtInTarget(placement.provider);
    if (!target)
        return;
    const TargetRules rules(placement.model, shapes, *target);
    for (const NodeId id : placement.placedNodes()) {
        const std::optional<TargetRefusal> refusal = placement.fellBack(id) ? rules.refusalOf(id) : std::nullopt;
        if (!refusal)
            continue;
        NodePlacement& place = placement.nodes.edit(id);
        place.reason = formatted("{} {}.", target->name, refusal->text);
        place.fix = refusal->fix;
    }
}

/// A node of a function stands for its copies in all calls, and a call for all its nodes. Each shows the worst.
Placement inSourceNodes(const Placement& placed, const FlatModel& flat, const Model& source) {
    Placement placement{.model = source, .provider = placed.provider};
    const auto severity = [&placed](const NodePlacement& place) {
        return std::tuple(!place.provider.empty(), !place.isRemoved, place.provider != placed.provider);
    };
    for (const NodeId id : placed.placedNodes()) {
        const std::vector<NodeId> lineage = flat.lineage(id);
        for (const NodeId own : lineage) {
            const bool standsForIt = own == lineage.front() || callsLocalFunction(source, own);
            if (!standsForIt || severity(placed.nodes[id]) <= severity(placement.nodes[own]))
                continue;
            NodePlacement place = placed.nodes[id];
            // A fix is in the names of the inlined model.
            if (place.fix.command && !source.has(id) && place.fix.command(placed.model).front() == "remove-qdq")
                place.fix = {};
            placement.nodes.edit(own) = std::move(place);
        }
    }
    for (const Partition& partition : placed.partitions) {
        Partition& own = placement.partitions.emplace_back(partition.provider);
        for (const NodeId id : partition.nodes)
            own.nodes.append_range(flat.lineage(id) | std::views::take(1));
    }
    for (CopiedValue copy : placed.copies) {
        const NodeId maker = placed.model.producer(copy.value);
        const std::vector<NodeId> lineage = flat.lineage(maker);
        const std::vector<ValueId>& outputs = placed.model.node(maker).outputs;
        const auto slot = static_cast<std::size_t>(std::ranges::find(outputs, copy.value) - outputs.begin());
        if (!source.has(copy.value))
            copy.value = lineage.empty() ? ValueId{} : source.node(lineage.front()).output(slot);
        if (copy.value)
            placement.copies.push_back(std::move(copy));
    }
    return placement;
}

} // namespace

bool Placement::fellBack(NodeId id) const {
    return !nodes[id].provider.empty() && !nodes[id].isRemoved && !isSameProvider(nodes[id].provider, provider);
}

std::vector<NodeId> Placement::placedNodes() const {
    std::vector<NodeId> placed;
    for (const GraphId graph : model.graphs())
        for (const NodeId id : model.nodes(graph))
            if (!nodes[id].provider.empty())
                placed.push_back(id);
    return placed;
}

std::string Placement::summary() const {
    std::size_t running = 0;
    std::size_t taken = 0;
    std::size_t removed = 0;
    for (const NodeId id : placedNodes()) {
        if (callsLocalFunction(model, id))
            continue;
        if (nodes[id].isRemoved) {
            ++removed;
            continue;
        }
        ++running;
        taken += fellBack(id) ? 0 : 1;
    }
    std::string text =
        formatted("{} takes {} of {}, in {}, with {} copied between providers.", provider, taken,
                  counted(running, "node"), counted(partitions.size(), "partition"), counted(copies.size(), "value"));
    if (removed > 0)
        text += formatted(" The runtime folds or fuses {} more.", removed);
    return text;
}

Placement findPlacement(const Model& model, const RuntimeOptions& options, Runtime& runtime, const Progress& progress) {
    const Progress quiet{progress.stop};
    const FlatModel flat(model, quiet);
    const Shapes shapes(flat.model(), {}, quiet);
    Placement placed = placeNodes(flat.model(), shapes, options.on({}), runtime, progress);
    explainByTarget(placed, shapes);
    return inSourceNodes(placed, flat, model);
}

} // namespace graft
