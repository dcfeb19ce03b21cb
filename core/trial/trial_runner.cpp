#include "core/trial/trial_runner.h"

#include "core/infer/symbols.h"
#include "core/model/call_expansion.h"
#include "core/model/topology.h"
#include "core/runtime/runtime.h"

#include <unordered_set>

namespace graft {
namespace {

constexpr std::size_t maxNodesLoadedWhole = 8'000;
constexpr std::size_t nodesOfPart = 1'000;

} // namespace

TrialRunner::TrialRunner(const Model& model, const Shapes& shapes, Runtime& runtime, const Progress& progress,
                         Noise noise)
    : m_shapes(shapes),
      m_runtime(runtime),
      m_progress{progress.stop},
      m_limits(withRepeatableNoise(model, noise), shapes),
      m_roundedCopier(withHalvesRounded(m_limits.model(), shapes), shapes, runtime.scratch()) {}

bool TrialRunner::canLoadWhole() const {
    return model().nodeCount() <= maxNodesLoadedWhole;
}

/// The runtime inlines every call. That is accepted for a model which is as large itself, and not for a small one whose
/// calls multiply.
void TrialRunner::requireFewCalls() const {
    constexpr std::uint64_t alwaysAccepted = 50'000;
    constexpr std::uint64_t acceptedPerNode = 200;
    const std::uint64_t most =
        std::clamp<std::uint64_t>(acceptedPerNode * model().nodeCount(), alwaysAccepted, limits::nodes);
    requireBoundedCalls(model(), model().nodes(model().main()), most);
}

std::vector<NodeId> TrialRunner::nodesBetween(const ValueData& known, const std::vector<ValueId>& wanted) const {
    const Model& rounded = m_roundedCopier.model();
    std::unordered_set<NodeId> needed;
    for (std::vector<ValueId> pending = wanted; !pending.empty();) {
        const ValueId id = pending.back();
        pending.pop_back();
        const NodeId producer = rounded.producer(id);
        if (producer && !known.contains(id) && needed.insert(producer).second)
            pending.append_range(dependencies(rounded, producer));
    }
    std::vector<NodeId> nodes = neededNodes(rounded, wanted);
    std::erase_if(nodes, [&needed](NodeId id) { return !needed.contains(id); });
    return nodes;
}

ValueData TrialRunner::run(ValueData known, const std::vector<ValueId>& wanted, bool optimise) {
    requireFewCalls();
    std::set<ValueId> missing(std::from_range, wanted);
    std::erase_if(missing, [&known](ValueId id) { return !id || known.contains(id); });
    const std::vector<NodeId> nodes = nodesBetween(known, wanted);
    const Model& rounded = m_roundedCopier.model();

    // Each part but the last hands on what later parts read.
    const std::size_t partSize = canLoadWhole() ? nodes.size() : nodesOfPart;
    Table<ValueId, std::size_t> lastReader;
    for (const auto& [place, id] : std::views::enumerate(nodes))
        for (const ValueId input : dependencies(rounded, id))
            lastReader.edit(input) = place;
    std::size_t done = 0;
    for (; done + partSize < nodes.size(); done += partSize) {
        const auto part = std::span(nodes).subspan(done, partSize);
        std::vector<ValueId> fetch;
        for (const NodeId id : part)
            for (const ValueId output : rounded.node(id).outputs)
                if (missing.erase(output) > 0 || lastReader[output] >= done + partSize)
                    fetch.push_back(output);
        runPart(part, fetch, optimise, known);
    }
    runPart(std::span(nodes).subspan(done), {missing.begin(), missing.end()}, optimise, known);
    return known;
}

void TrialRunner::runPart(std::span<const NodeId> nodes, const std::vector<ValueId>& fetch, bool optimise,
                          ValueData& values) {
    if (fetch.empty())
        return;
    RuntimeRequest request = m_roundedCopier.request(nodes, values, fetch, RuntimeOptions::optimised(optimise));
    request.model.prepacks = optimise;
    // A session that stayed would go on with its random numbers, and not start them again.
    const KeepLoaded keep = canLoadWhole() && !hasRandomOps(model()) ? KeepLoaded::Yes : KeepLoaded::No;
    try {
        std::vector<Datum> results = runCopy(m_runtime, m_roundedCopier, request, keep, {}, m_progress);
        for (auto&& [id, result] : std::views::zip(fetch, results))
            values[id] = std::move(result);
    } catch (const RunError& error) {
        if (const std::string refusal = m_limits.refusalAt(error.node()); !refusal.empty())
            throw Error(refusal);
        throw;
    }
}

ValueData TrialRunner::runAsSaved(ValueData inputs) {
    requireFewCalls();
    if (!m_plainCopier)
        m_plainCopier.emplace(model(), m_shapes, m_runtime.scratch());
    RuntimeRequest request{.model = m_plainCopier->wholeModel()};
    request.model.options = RuntimeOptions::optimised(true);
    for (const ValueId id : requiredInputs(model()))
        request.call.feeds.emplace_back(model().value(id).name, inputs.at(id));
    const std::vector<ValueId> outputs = modelOutputs(model());
    for (const ValueId id : outputs)
        request.call.fetch.push_back(model().value(id).name);
    try {
        std::vector<Datum> results =
            hasRandomOps(model()) ? m_runtime.runOnce(request, m_progress) : m_runtime.runAndKeep(request, m_progress);
        for (auto&& [id, result] : std::views::zip(outputs, results))
            inputs[id] = std::move(result);
        return inputs;
    } catch (const RuntimeFailure& error) {
        if (const std::string refusal = m_limits.refusalIn(error.what()); !refusal.empty())
            throw Error(refusal);
        const std::string cause = m_plainCopier->translate(error.what());
        throw RunError(cause.ends_with('.') ? cause : cause + ".", {}, error);
    }
}

} // namespace graft
