#include "core/runtime/run_session.h"

#include "core/io/open.h"
#include "core/model/naming.h"
#include "core/model/topology.h"

#include <unordered_set>

namespace graft {
namespace {

RunError::Cause causeOf(const RuntimeFailure& failure) {
    if (const auto* death = dynamic_cast<const RuntimeDeath*>(&failure))
        return death->wasKilled() ? RunError::Cause::Killed : RunError::Cause::Crash;
    const bool isFromKernel = std::string_view(failure.what()).contains("while running");
    return isFromKernel ? RunError::Cause::Kernel : RunError::Cause::Model;
}

} // namespace

std::vector<NodeId> neededNodes(const Model& model, std::vector<ValueId> wanted) {
    std::vector<ValueId> pending = std::move(wanted);
    std::unordered_set<NodeId> needed;
    while (!pending.empty()) {
        const NodeId producer = model.producer(pending.back());
        pending.pop_back();
        if (producer && !model.node(producer).is("Constant") && needed.insert(producer).second)
            pending.append_range(dependencies(model, producer));
    }
    TopologicalOrder order = topologicalOrder(model, model.main());
    for (const NodeId id : order.cyclic)
        if (needed.contains(id))
            throw RunError(formatted("The model cannot run: {} lies on a cycle.", describe(model, id)), id);
    std::erase_if(order.nodes, [&needed](NodeId id) { return !needed.contains(id); });
    return std::move(order.nodes);
}

std::vector<ValueId> modelOutputs(const Model& model) {
    return outputsOf(model, model.main());
}

std::vector<ValueId> computedValues(const Model& model) {
    std::vector<ValueId> values;
    for (const NodeId id : model.nodes(model.main()))
        values.append_range(model.node(id).outputs);
    std::erase(values, ValueId{});
    return values;
}

RunError::RunError(const std::string& text, NodeId node, const RuntimeFailure& source)
    : RunError(text, node, causeOf(source)) {}

void rethrowAt(const Model& model, NodeId id) {
    try {
        throw;
    } catch (const Cancelled&) {
        throw;
    } catch (const RunError&) {
        throw;
    } catch (const SetupFailure&) {
        throw;
    } catch (const Error& error) {
        throw RunError(formatted("The run failed at {}. {}", describe(model, id), error.what()), id);
    }
}

void rethrowTranslated(const RunCopier& copier, const RuntimeFailure& error, NodeId suspect) {
    const NodeId named = copier.nodeIn(error.what());
    const NodeId node = named ? named : suspect;
    const std::string where =
        node ? formatted("The run failed at {}.", describe(copier.model(), node)) : "The run failed.";
    const std::string cause = copier.translate(error.what());
    const bool lacksKernel = cause.contains("is not a registered function/op");
    throw RunError(where + " " + cause + (cause.ends_with('.') ? "" : ".") +
                       (lacksKernel ? " Load the plugin that has this op." : ""),
                   node, error);
}

std::vector<Datum> runCopy(Runtime& runtime, const RunCopier& copier, const RuntimeRequest& request, KeepLoaded keep,
                           NodeId suspect, const Progress& progress) {
    try {
        std::vector<Datum> results =
            keep == KeepLoaded::Yes ? runtime.runAndKeep(request, progress) : runtime.runOnce(request, progress);
        // The runtime reads weights by path, so a file that changed meanwhile may have given it other ones.
        copier.requireWeightsUnchanged();
        return results;
    } catch (const RuntimeFailure& error) {
        rethrowTranslated(copier, error, suspect);
    }
}

RunSession::RunSession(const Model& model, const Shapes& shapes, Runtime& runtime, ValueData inputs,
                       std::vector<ValueId> wanted)
    : m_runtime(runtime),
      m_copier(model, shapes, runtime.scratch()),
      m_values(std::move(inputs)),
      m_fetch(std::move(wanted)) {
    if (m_fetch.empty())
        fail("The model has no outputs, so there is nothing to run.");
    std::unordered_set<ValueId> seen;
    std::erase_if(m_fetch, [&](ValueId id) { return !id || m_values.contains(id) || !seen.insert(id).second; });
    m_nodes = neededNodes(model, m_fetch);
}

/// Without the results of an earlier run.
ValueData RunSession::inputs() const {
    ValueData given = m_values;
    for (const ValueId id : m_fetch)
        given.erase(id);
    return given;
}

const RuntimeRequest& RunSession::requestFor(const RuntimeOptions& options) {
    // Only these options change the run copy itself.
    const RuntimeOptions& last = m_request.model.options;
    const bool isOtherCopy =
        options.engine != last.engine || options.optimisation != last.optimisation || options.provider != last.provider;
    if (m_request.model.bytes.empty() || isOtherCopy)
        m_request = m_copier.request(m_nodes, inputs(), m_fetch, options);
    m_request.model.options = options;
    return m_request;
}

void RunSession::requireKernels() const {
    if (m_fetch.empty())
        fail("The model only hands its inputs on, so it has no kernels.");
}

void RunSession::runAll(const Progress& progress, const RuntimeOptions& options, KeepLoaded keep) {
    if (m_fetch.empty())
        return;
    const RuntimeRequest& request = requestFor(options);
    std::vector<Datum> results;
    try {
        results = runCopy(m_runtime, m_copier, request, keep, {}, progress);
    } catch (const RunError& error) {
        const bool isUnexplainedCrash = error.cause() == RunError::Cause::Crash && !error.node();
        const NodeId culprit = isUnexplainedCrash ? firstCrashingNode(options, progress) : NodeId{};
        if (!culprit)
            throw;
        const std::string_view cause =
            std::string_view(error.what()).substr(std::string_view("The run failed.").size());
        throw RunError(formatted("The run failed at {}.{}", describe(m_copier.model(), culprit), cause), culprit,
                       RunError::Cause::Crash);
    }
    for (std::size_t i = 0; i < m_fetch.size(); ++i)
        m_values[m_fetch[i]] = std::move(results[i]);
}

/// A crash leaves no word of the node, so this runs ever shorter starts of the model. None if the crash does not come
/// again.
NodeId RunSession::firstCrashingNode(const RuntimeOptions& options, const Progress& progress) {
    const ValueData given = inputs();
    const auto survivesUpTo = [&](std::size_t last) {
        std::vector<ValueId> fetch = m_copier.model().node(m_nodes[last]).outputs;
        std::erase(fetch, ValueId{});
        try {
            m_runtime.runOnce(m_copier.request(std::span(m_nodes).first(last + 1), given, fetch, options), progress);
        } catch (const RuntimeFailure& error) {
            return dynamic_cast<const RuntimeDeath*>(&error) == nullptr;
        }
        return true;
    };
    const auto places = std::views::iota(std::size_t{0}, m_nodes.size());
    const auto first = std::ranges::partition_point(places, survivesUpTo);
    return first == places.end() ? NodeId{} : m_nodes[*first];
}

Model RunSession::optimised(const RuntimeOptions& options, const Progress& progress) {
    requireKernels();
    const std::filesystem::path path = m_runtime.scratch() / "graft-optimised.onnx";
    RunnableModel model = requestFor(options).model;
    model.prepacks = false;
    try {
        m_runtime.writeOptimised(model, path, progress);
    } catch (const RuntimeFailure& error) {
        rethrowTranslated(m_copier, error);
    }
    // Weights that the runtime left alone are still named as in the run copy.
    return openModel(path, progress, "/").model;
}

TimedRuns RunSession::time(const RuntimeOptions& options, const Repeats& repeats, bool withProfiler,
                           const Progress& progress) {
    requireKernels();
    try {
        return m_runtime.time(requestFor(options), repeats, withProfiler, progress);
    } catch (const RuntimeFailure& error) {
        rethrowTranslated(m_copier, error);
    }
}

} // namespace graft
