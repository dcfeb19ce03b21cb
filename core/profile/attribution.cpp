#include "core/profile/attribution.h"

#include "core/infer/fact.h"
#include "core/model/tensor.h"
#include "core/model/type_text.h"

namespace graft {

namespace {

std::optional<double> bytesOf(const Shapes& shapes, ValueId id) {
    const onnx::TypeProto* type = shapes.type(id);
    if (!shapeOf(type))
        return std::nullopt;
    double bytes = elementType(elementTypeOf(type)).bits / 8.0;
    for (const onnx::TensorShapeProto::Dimension& dim : shapeOf(type)->dim()) {
        if (!dim.has_dim_value())
            return std::nullopt;
        bytes *= static_cast<double>(dim.dim_value());
    }
    return bytes;
}

/// Of nodes that run as one: what passes between them stays out of memory.
Effort effortOf(const Model& model, const Shapes& shapes, std::span<const NodeId> nodes) {
    std::set<ValueId> moved;
    const std::unordered_set<NodeId> inside(nodes.begin(), nodes.end());
    Effort effort{0, 0};
    for (const NodeId id : nodes) {
        const Node& node = model.node(id);
        if (!node.bodies.empty())
            return {};
        const NodeResult* result = shapes.result(id);
        const std::optional<std::int64_t> flops = result ? result->flops.number() : std::nullopt;
        effort.flops =
            flops && effort.flops ? std::optional(*effort.flops + static_cast<double>(*flops)) : std::nullopt;
        // These read no more of their first input than they give.
        const bool picks = node.opType().starts_with("Gather") || node.is("Slice") || node.is("Shape");
        const std::size_t firstReadWhole = picks ? 1 : 0;
        for (const ValueId input : node.inputs | std::views::drop(firstReadWhole))
            if (input && !inside.contains(model.producer(input)))
                moved.insert(input);
        const auto staysInside = [&inside](const Use& use) { return inside.contains(use.node); };
        for (const ValueId output : node.outputs)
            if (output && (!model.returnedBy(output).empty() || !std::ranges::all_of(model.uses(output), staysInside)))
                moved.insert(output);
    }
    for (const ValueId id : moved) {
        const std::optional<double> bytes = bytesOf(shapes, id);
        effort.bytes = bytes && effort.bytes ? std::optional(*effort.bytes + *bytes) : std::nullopt;
        if (!model.value(id).initializer)
            effort.activationBytes += bytes.value_or(0);
    }
    return effort;
}

/// A fused kernel's time is split by FLOPs. With none known, it is that of the node that the kernel is named after.
void splitTime(ProfiledKernel& kernel) {
    double all = 0;
    for (const ProfiledKernel::Part& part : kernel.parts)
        all += part.effort.flops.value_or(0);
    const auto hasFlops = [](const ProfiledKernel::Part& part) { return part.effort.flops.has_value(); };
    // A partition is named after none of its nodes, so those that are known share its time.
    const bool areKnown = all > 0 && (kernel.partition || std::ranges::all_of(kernel.parts, hasFlops));
    for (ProfiledKernel::Part& part : kernel.parts)
        part.share = areKnown ? part.effort.flops.value_or(0) / all : 0;
    if (!areKnown && !kernel.parts.empty())
        kernel.parts.front().share = 1;
}

/// Scales the times of each run to the machine's usual speed, so that what still differs between runs is each kernel's
/// own. `times` has, for each kernel, one for each run. Many kernels show the speed of a run better than a fixed job.
void removeSlowSpells(std::vector<std::vector<double>>& times, const RuntimeEvents& events) {
    constexpr double shortestTellingMs = 0.02;
    constexpr std::size_t minTelling = 8;
    std::vector<std::vector<double>> ratiosByRun(events.runs.size());
    for (const std::vector<double>& kernel : times) {
        const double usual = medianOf(kernel);
        if (usual < shortestTellingMs)
            continue;
        for (const auto& [ratios, time] : std::views::zip(ratiosByRun, kernel))
            if (time > 0)
                ratios.push_back(time / usual);
    }
    for (std::size_t run = 0; run < events.runs.size(); ++run) {
        const bool kernelsTell = ratiosByRun[run].size() >= minTelling;
        const double slowness = kernelsTell ? medianOf(ratiosByRun[run]) : events.runs[run].slowness;
        for (std::vector<double>& kernel : times)
            kernel[run] /= slowness;
    }
}

/// `times` has one for each run.
Rounds byRound(const std::vector<double>& times, const RuntimeEvents& events) {
    Rounds rounds(events.runs.back().round + 1);
    for (const auto& [time, run] : std::views::zip(times, events.runs))
        rounds[run.round].push_back(time);
    return rounds;
}

} // namespace

void Attribution::apply(const RuntimeEvents& events, Profile& profile) const {
    std::vector<std::vector<double>> times(events.kernels.size(), std::vector<double>(events.runs.size()));
    std::vector<double> calls(events.kernels.size());
    for (const auto& [index, run] : std::views::enumerate(events.runs)) {
        for (const KernelCall& call : run.calls) {
            times[call.kernel][index] += call.own;
            calls[call.kernel] += 1;
        }
    }
    if (events.runs.back().round > 0)
        removeSlowSpells(times, events);
    std::unordered_set<NodeId> counted;
    for (const auto& [index, recorded] : std::views::enumerate(events.kernels)) {
        const KernelOrigin origin = originOf(recorded);
        ProfiledKernel& kernel = profile.kernels.emplace_back(recorded.opType, recorded.provider, recorded.name);
        kernel.isInserted = origin.isInserted;
        kernel.partition = origin.partition;
        kernel.time = Timing::of(byRound(times[index], events));
        kernel.calls = calls[index] / static_cast<double>(events.runs.size());
        for (const NodeId id : origin.nodes)
            kernel.parts.emplace_back(lineageOf(id)).effort.add(effortOf(model, shapes, {&id, 1}), kernel.calls);
        if (!origin.isInserted && !origin.nodes.empty())
            kernel.effort.add(effortOf(model, shapes, origin.nodes), kernel.calls);
        splitTime(kernel);
        // One node may be several kernels, and its work counts once.
        for (const auto& [id, part] : std::views::zip(origin.nodes, kernel.parts))
            if (origin.isInserted || !counted.insert(id).second)
                part.effort = {};
        std::ranges::stable_sort(kernel.parts, std::greater(), &ProfiledKernel::Part::share);
    }

    for (const auto& [index, kernel] : std::views::enumerate(profile.kernels)) {
        profile.kernelMs += kernel.time.median;
        profile.untiedMs += kernel.parts.empty() ? kernel.time.median : 0;
        const auto rank = [](const ProfiledKernel& each) { return std::pair(!each.isInserted, each.time.median); };
        for (const ProfiledKernel::Part& part : kernel.parts) {
            for (const NodeId id : part.lineage) {
                NodeProfile& node = profile.nodes.edit(id);
                node.time.add(kernel.time, part.share);
                node.effort.add(part.effort);
                if (!node.kernel || rank(kernel) > rank(profile.kernels[*node.kernel]))
                    node.kernel = index;
            }
        }
    }

    const auto distanceFromUsual = [&profile](const RuntimeEvents::Run& run) {
        return std::abs(run.duration - profile.latency.median);
    };
    profile.timeline = *std::ranges::min_element(events.runs, {}, distanceFromUsual);
}

} // namespace graft
