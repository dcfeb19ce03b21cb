#include "core/base/text.h"
#include "core/io/onnx_text.h"
#include "core/profile/attribution.h"
#include "core/profile/kernel_names.h"
#include "core/profile/profiler.h"
#include "core/profile/provider_kernels.h"

namespace graft {

namespace {

/// Puts "BiasGelu_token_9" before "BiasGelu_token_10".
bool isNumberedBefore(const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
}

/// Some fusions name their kernels by a count alone. Where this machine's runtime makes as many of an op, they are
/// taken to be the same ones.
void traceByRedoing(const Model& model, const Shapes& shapes, const RuntimeEvents& events, OriginsByName& origins,
                    Runtime& runtime, const Progress& progress) {
    std::map<std::string, std::vector<std::string>> theirs;
    for (const RuntimeEvents::Kernel& kernel : events.kernels)
        if (origins[kernel.name].nodes.empty() && !origins[kernel.name].partition)
            theirs[kernel.opType].push_back(kernel.name);
    if (theirs.empty())
        return;
    Model optimised;
    try {
        optimised = RunSession(model, shapes, runtime, makeInputs(model, shapes, {}).data, modelOutputs(model))
                        .optimised(RuntimeOptions::optimised(true), progress);
    } catch (const Cancelled&) {
        throw;
    } catch (const Error&) {
        return; // A model that ran elsewhere need not load here.
    }
    const Table<NodeId, KernelOrigin> traced = kernelOrigins(model, optimised);
    for (auto& [op, names] : theirs) {
        std::vector<NodeId> ours;
        for (const GraphId graph : optimised.graphs())
            for (const NodeId id : optimised.nodes(graph))
                if (optimised.node(id).opType() == op && optimised.node(id).name().starts_with(op))
                    ours.push_back(id);
        std::ranges::sort(names, isNumberedBefore);
        std::ranges::sort(ours, isNumberedBefore, [&optimised](NodeId id) { return optimised.node(id).name(); });
        if (ours.size() == names.size())
            for (const auto& [name, id] : std::views::zip(names, ours))
                origins[name] = traced[id];
    }
}

std::vector<NodeId> withOuterNodes(const Model& model, NodeId id) {
    std::vector<NodeId> lineage;
    for (; id; id = model.graph(model.node(id).graph).owner)
        lineage.push_back(id);
    return lineage;
}

} // namespace

Profile importProfile(const Model& model, const std::filesystem::path& path, const DimValues& dims, Runtime& runtime,
                      const Progress& progress) {
    const std::string json = readTextFile(path);
    RuntimeEvents events;
    try {
        events = readRuntimeEvents(json);
    } catch (const Error& error) {
        fail("Cannot import {}. {}", path.string(), error.what());
    }
    // The first run is slow with work that is done only once.
    if (events.runs.size() > 1)
        events.runs.erase(events.runs.begin());

    const KernelNames names(model);
    OriginsByName origins;
    for (const RuntimeEvents::Kernel& kernel : events.kernels) {
        if (const std::optional<std::size_t> partition = partitionNumberOf(kernel))
            origins[kernel.name].partition = partition;
        else if (const NodeId id = names.nodeBehind(kernel.name, kernel.opType))
            origins[kernel.name] = {{id}, kernel.opType == "Cast" && kernel.name.starts_with(castPrefix)};
    }
    if (origins.empty())
        fail("{} seems to be the profile of another model: none of its {} is named after a node of this one.",
             path.string(), counted(events.kernels.size(), "kernel"));
    const Shapes shapes(model, {}, {progress.stop});
    traceByRedoing(model, shapes, events, origins, runtime, {progress.stop});
    inferPartitions(model, shapes, events, origins);

    const std::vector<double> durations(std::from_range,
                                        events.runs | std::views::transform(&RuntimeEvents::Run::duration));
    Profile profile{.model = model,
                    .importedFrom = path,
                    .setup = {.sizes = dims, .isImported = true},
                    .latency = Latency::of({durations}),
                    .loadMs = events.loadMs};
    const Shapes sized(model, dims, {progress.stop});
    Attribution{model, sized, [&origins](const RuntimeEvents::Kernel& kernel) { return origins[kernel.name]; },
                [&model](NodeId id) { return withOuterNodes(model, id); }}
        .apply(events, profile);
    return profile;
}

} // namespace graft
