#include "core/runtime/run_session.h"

#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/model/naming.h"
#include "core/model/topology.h"

#include <QCborArray>

#include <unordered_set>

namespace graft {
using namespace Qt::StringLiterals;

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

RunError::RunError(const std::string& text, NodeId node, const WorkerError& source)
    : RunError(text, node,
               dynamic_cast<const WorkerDeath*>(&source)                   ? Cause::Worker
               : std::string_view(source.what()).contains("while running") ? Cause::Kernel
                                                                           : Cause::Model) {}

void rethrowAt(const Model& model, NodeId id) {
    try {
        throw;
    } catch (const Cancelled&) {
        throw;
    } catch (const RunError&) {
        throw;
    } catch (const Error& error) {
        throw RunError(formatted("The run failed at {}. {}", describe(model, id), error.what()), id);
    }
}

void rethrowTranslated(const RunCopier& copier, const WorkerError& error, NodeId suspect) {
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

std::vector<Datum> runRequest(WorkerClient& worker, const RunCopier& copier, const RunRequest& request, NodeId suspect,
                              const Progress& progress) {
    try {
        std::vector<Datum> results = worker.run(request, progress);
        // The runtime reads weights by path, so a file that changed meanwhile may have given it other ones.
        copier.requireWeightsUnchanged();
        return results;
    } catch (const WorkerError& error) {
        rethrowTranslated(copier, error, suspect);
    }
}

RunSession::RunSession(const Model& model, const Shapes& shapes, WorkerClient& worker, ValueData inputs,
                       std::vector<ValueId> wanted)
    : m_worker(worker),
      m_copier(model, shapes, worker.scratch()),
      m_values(std::move(inputs)),
      m_fetch(std::move(wanted)) {
    if (m_fetch.empty())
        fail("The model has no outputs, so there is nothing to run.");
    std::unordered_set<ValueId> seen;
    std::erase_if(m_fetch, [&](ValueId id) { return !id || m_values.contains(id) || !seen.insert(id).second; });
    m_nodes = neededNodes(model, m_fetch);
}

RunRequest& RunSession::requestFor(const RuntimeOptions& options) {
    if (m_request.model.empty() || options.engine != m_request.options.engine ||
        options.optimisation != m_request.options.optimisation) {
        ValueData inputs = m_values;
        for (const ValueId id : m_fetch)
            inputs.erase(id);
        m_request = m_copier.request(m_nodes, inputs, m_fetch, options);
    }
    m_request.options = options;
    m_request.staysLoaded = false;
    return m_request;
}

QCborValue RunSession::ask(const RunRequest& request, const Progress& progress) {
    if (m_fetch.empty())
        fail("The model only hands its inputs on, so it has no kernels.");
    try {
        return m_worker.ask(request, progress);
    } catch (const WorkerError& error) {
        rethrowTranslated(m_copier, error);
    }
}

void RunSession::runAll(const Progress& progress, const RuntimeOptions& options, bool staysLoaded) {
    if (m_fetch.empty())
        return;
    RunRequest& request = requestFor(options);
    request.staysLoaded = staysLoaded;
    std::vector<Datum> results;
    try {
        results = runRequest(m_worker, m_copier, request, {}, progress);
    } catch (const RunError& error) {
        const bool hasCrashed = error.cause() == RunError::Cause::Worker && !error.node() && !m_worker.wasKilled();
        const NodeId culprit = hasCrashed ? firstCrashingNode(options, progress) : NodeId{};
        if (!culprit)
            throw;
        const std::string_view cause =
            std::string_view(error.what()).substr(std::string_view("The run failed.").size());
        throw RunError(formatted("The run failed at {}.{}", describe(m_copier.model(), culprit), cause), culprit,
                       RunError::Cause::Worker);
    }
    for (std::size_t i = 0; i < m_fetch.size(); ++i)
        m_values[m_fetch[i]] = std::move(results[i]);
}

/// A crash leaves no word of the node, so this runs ever shorter starts of the model. None if the crash does not come
/// again.
NodeId RunSession::firstCrashingNode(const RuntimeOptions& options, const Progress& progress) {
    ValueData inputs = m_values;
    for (const ValueId id : m_fetch)
        inputs.erase(id);
    const auto survivesUpTo = [&](std::size_t last) {
        std::vector<ValueId> fetch = m_copier.model().node(m_nodes[last]).outputs;
        std::erase(fetch, ValueId{});
        try {
            m_worker.run(m_copier.request(std::span(m_nodes).first(last + 1), inputs, fetch, options), progress);
        } catch (const WorkerError& error) {
            return dynamic_cast<const WorkerDeath*>(&error) == nullptr;
        }
        return true;
    };
    const auto places = std::views::iota(std::size_t{0}, m_nodes.size());
    const auto first = std::ranges::partition_point(places, survivesUpTo);
    return first == places.end() ? NodeId{} : m_nodes[*first];
}

Model RunSession::optimised(const RuntimeOptions& options, const Progress& progress) {
    const std::filesystem::path path = m_worker.scratch() / "graft-optimised.onnx";
    ask({.task = RunRequest::Task::Load,
         .model = requestFor(options).model,
         .prepack = false,
         .options = options,
         .optimisedCopy = path},
        progress);
    // Weights that the runtime left alone are still named as in the run copy.
    return openModel(path, progress, "/").model;
}

TimedRuns RunSession::time(const RuntimeOptions& options, const Repeats& repeats, bool withProfiler,
                           const Progress& progress) {
    RunRequest request = requestFor(options);
    request.task = RunRequest::Task::Time;
    request.repeats = repeats;
    request.profilePrefix = withProfiler ? m_worker.scratch() / "graft-profile" : "";
    const QCborValue report = ask(request, progress);
    TimedRuns timed{.loadMs = report["load"_L1].toDouble(),
                    .waiting = report["waiting"_L1].toDouble(),
                    .peakBytes = static_cast<std::uint64_t>(report["peak"_L1].toInteger()),
                    .events = withProfiler ? readFile(textOf(report["events"_L1])) : "",
                    .runtimeVersion = textOf(report["version"_L1])};
    for (const QCborValue run : report["runs"_L1].toArray())
        timed.runsMs.push_back(run.toDouble());
    return timed;
}

} // namespace graft
