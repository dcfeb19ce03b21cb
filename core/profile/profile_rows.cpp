#include "core/profile/profile_rows.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/profile/drift.h"
#include "core/runtime/provider_names.h"
#include "core/samples/generated_inputs.h"

namespace graft {

namespace {

std::vector<ProfileRow> slowestFirst(std::vector<ProfileRow> rows) {
    std::ranges::stable_sort(rows, std::greater(), [](const ProfileRow& row) { return row.time.median; });
    return rows;
}

std::vector<ProfileRow> withDrift(std::vector<ProfileRow> rows, const Profile& profile, const Baseline* baseline) {
    if (!baseline)
        return rows;
    const NodeDrift drift(profile, *baseline);
    for (ProfileRow& row : rows)
        row.drift = drift.of(row.before.value_or(Timing()), row.effort);
    return rows;
}

/// Empty unless the timeline is far from the median latency.
std::string timelineNote(const Profile& profile) {
    constexpr double notableFactor = 1.3;
    const double shown = profile.timeline.duration;
    const double usual = profile.latency.median;
    if (shown <= usual * notableFactor && usual <= shown * notableFactor)
        return {};
    std::string cause = "the machine's speed changed between the runs";
    if (wasBusy(profile.machine))
        cause = "the machine was busy";
    else if (shown > usual)
        cause = formatted("the profiler adds its own time to each of {}",
                          counted(profile.timeline.calls.size(), "kernel call"));
    return formatted("The timeline's run took {}, the nearest to the median with the profiler on: {}.",
                     durationText(shown), cause);
}

Table<NodeId, Timing> timesBefore(const Baseline* baseline) {
    Table<NodeId, Timing> times;
    if (!baseline)
        return times;
    for (const Baseline::Entry& entry : baseline->nodes)
        if (entry.node)
            times.edit(entry.node) = entry.time;
    return times;
}

void addPlace(ProfileRow& row, const std::string& place) {
    if (!std::ranges::contains(splitList(row.place), place))
        row.place += (row.place.empty() ? "" : ", ") + place;
}

std::string kernelText(const Profile& profile, NodeId id) {
    const std::optional<std::size_t> index = profile.nodes[id].kernel;
    if (!index)
        return profile.importedFrom.empty() ? "no kernel" : "";
    const ProfiledKernel& kernel = profile.kernels[*index];
    if (kernel.partition)
        return formatted("in partition {}", *kernel.partition + 1);
    const std::vector<NodeId> nodes = kernel.nodes();
    if (!std::ranges::contains(nodes, id))
        return "those inside";
    if (nodes.front() != id)
        return "in " + nodeReference(profile.model, nodes.front());
    return nodes.size() > 1 ? formatted("{}, of {}", kernel.opType, counted(nodes.size(), "node")) : kernel.opType;
}

} // namespace

Baseline baselineOf(const Profile& profile) {
    Baseline baseline{profile.latency, profile.setup, profile.machine};
    for (const GraphId graph : profile.model.graphs())
        for (const NodeId id : profile.model.nodes(graph))
            if (profile.nodes[id].kernel)
                baseline.nodes.push_back({id, graph, nodeReference(profile.model, id), profile.model.node(id).opType(),
                                          profile.nodes[id].time, profile.nodes[id].effort});
    for (const ProfileRow& row : rowsByOpType(profile, nullptr))
        baseline.opTypes[row.name] = row.time;
    return baseline;
}

std::vector<ProfileRow> rowsByNode(const Profile& profile, GraphId graph, const Baseline* baseline) {
    const Model& model = profile.model;
    const Table<NodeId, Timing> before = timesBefore(baseline);
    std::vector<ProfileRow> rows;
    // The graph in view may be newer than the profile.
    std::span<const NodeId> nodes;
    if (model.has(graph))
        nodes = model.nodes(graph);
    for (const NodeId id : nodes) {
        const NodeProfile& node = profile.nodes[id];
        if (!model.node(id).is("Constant"))
            rows.push_back({.name = nodeReference(model, id),
                            .opType = model.node(id).opType(),
                            .nodes = {id},
                            .time = node.time,
                            .effort = node.effort,
                            .kernel = kernelText(profile, id),
                            .place = node.kernel ? profile.kernels[*node.kernel].place : "",
                            .before = baseline ? std::optional(before[id]) : std::nullopt});
    }
    if (baseline) {
        for (const Baseline::Entry& entry : baseline->nodes)
            if (entry.graph == graph && !model.has(entry.node))
                rows.push_back({.name = entry.name, .opType = entry.opType, .kernel = "removed", .before = entry.time});
    }
    return slowestFirst(withDrift(std::move(rows), profile, baseline));
}

std::vector<ProfileRow> rowsByOpType(const Profile& profile, const Baseline* baseline) {
    std::map<std::string, ProfileRow> byOp;
    std::unordered_set<NodeId> listed;
    for (const ProfiledKernel& kernel : profile.kernels) {
        for (const ProfiledKernel::Part& part : kernel.parts) {
            ProfileRow& row = byOp[profile.model.node(part.lineage.front()).opType()];
            if (listed.insert(part.lineage.front()).second)
                row.nodes.push_back(part.lineage.front());
            row.time.add(kernel.time, part.share);
            row.effort.add(part.effort);
            if (!kernel.isInserted)
                addPlace(row, kernel.place);
        }
    }
    if (baseline)
        for (const auto& [op, time] : baseline->opTypes)
            byOp[op].before = time;
    std::vector<ProfileRow> rows;
    for (auto& [op, row] : byOp) {
        row.name = op;
        row.kernel = counted(row.nodes.size(), "node");
        if (baseline)
            row.before = row.before.value_or(Timing());
        rows.push_back(std::move(row));
    }
    return slowestFirst(withDrift(std::move(rows), profile, baseline));
}

std::vector<ProfileRow> rowsByGroup(const Profile& profile, const Grouping& grouping, const Baseline* baseline) {
    const Table<NodeId, Timing> before = timesBefore(baseline);
    std::vector<ProfileRow> rows;
    for (const GroupId group : grouping.inOrder()) {
        ProfileRow row{.name = grouping.group(group).key, .nodes = grouping.nodesIn(group), .group = group};
        Timing earlier;
        for (const NodeId id : row.nodes) {
            const NodeProfile& node = profile.nodes[id];
            row.time.add(node.time);
            row.effort.add(node.effort);
            earlier.add(before[id]);
            if (node.kernel)
                addPlace(row, profile.kernels[*node.kernel].place);
        }
        row.kernel = counted(row.nodes.size(), "node");
        row.before = baseline ? std::optional(earlier) : std::nullopt;
        rows.push_back(std::move(row));
    }
    return slowestFirst(withDrift(std::move(rows), profile, baseline));
}

std::vector<ProfileRow> rowsOfRuntime(const Profile& profile) {
    std::map<std::string, ProfileRow> byOp;
    for (const ProfiledKernel& kernel : profile.kernels) {
        if (!kernel.parts.empty())
            continue;
        ProfileRow& row = byOp[kernel.opType];
        row.name = "the runtime's own";
        row.opType = row.kernel = kernel.opType;
        row.time.add(kernel.time);
        addPlace(row, kernel.place);
    }
    return slowestFirst({std::from_range, byOp | std::views::values});
}

std::vector<ProfileRow> rowsOfPartitions(const Profile& profile) {
    std::vector<ProfileRow> rows;
    for (const ProfiledKernel& kernel : profile.kernels)
        if (kernel.partition)
            rows.push_back({.name = profile.label(kernel),
                            .nodes = kernel.nodes(),
                            .time = kernel.time,
                            .effort = kernel.effort,
                            .kernel = counted(kernel.parts.size(), "node"),
                            .place = kernel.place});
    return slowestFirst(std::move(rows));
}

std::vector<std::string> summaryOf(const Profile& profile, const Baseline* baseline) {
    const Latency& latency = profile.latency;
    std::vector<std::string> sentences;
    if (!profile.importedFrom.empty())
        sentences.push_back(formatted("From {}, with the profiler on:", profile.importedFrom.filename().string()));
    if (const Engine& engine = profile.runtime.engine;
        engine.kind != Engine::Kind::Ort &&
        !std::ranges::contains(profile.kernels, engine.title(), &ProfiledKernel::place))
        sentences.push_back(formatted("No node ran on {}, so these are ONNX Runtime's times.", engine.title()));
    const auto isOffCpu = [](const ProfiledKernel& kernel) { return !isCpuProvider(kernel.place); };
    if (profile.runtime.usesProvider() && std::ranges::none_of(profile.kernels, isOffCpu))
        sentences.push_back(
            formatted("No node ran on {}, so these are the CPU's times.", providerTitle(profile.runtime.provider)));
    sentences.push_back(formatted("Median {}, p95 {}, spread {}, in {}{}.", durationText(latency.median),
                                  durationText(latency.p95), durationText(latency.spread), counted(latency.runs, "run"),
                                  profile.setup.sizes.empty() ? "" : " at " + sizesText(profile.setup.sizes)));
    if (wasBusy(profile.machine))
        sentences.emplace_back("The machine was busy: the runtime's threads had to wait for cores.");
    if (baseline)
        sentences.append_range(changeSummary(profile, *baseline));
    if (std::string note = timelineNote(profile); !note.empty())
        sentences.push_back(std::move(note));
    sentences.push_back(formatted("Loads in {}{}.", durationText(profile.loadMs),
                                  profile.peakBytes > 0 ? "; peak memory " + byteSize(profile.peakBytes) : ""));
    if (const std::size_t count = rowsOfPartitions(profile).size(); count > 0)
        sentences.push_back(
            formatted("{} compiled. A partition's time is measured, and shared among its nodes by their FLOPs.",
                      counted(count, "partition") + (count == 1 ? " was" : " were")));
    if (profile.untiedMs > 0)
        sentences.push_back(formatted("{:.1f} % of the kernels' time is the runtime's own.",
                                      100 * profile.untiedMs / profile.kernelMs));
    return sentences;
}

} // namespace graft
