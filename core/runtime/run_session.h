#pragma once

#include "core/runtime/run_copy.h"
#include "core/runtime/worker_client.h"

namespace graft {

/// A run failed, at `node` if that is known.
class RunError : public Error {
public:
    enum class Cause : std::uint8_t { Model, Kernel, Worker };

    RunError(const std::string& message, NodeId node, Cause cause = Cause::Model)
        : Error(message), m_node(node), m_cause(cause) {}
    /// `text` stands for what the worker said.
    RunError(const std::string& text, NodeId node, const WorkerError& source);
    NodeId node() const { return m_node; }
    Cause cause() const { return m_cause; }
    /// The model loaded and a kernel refused its inputs, so other inputs might do.
    bool inKernel() const { return m_cause == Cause::Kernel; }

private:
    NodeId m_node;
    Cause m_cause;
};

/// In a handler of an Error: throws it on, as a RunError at that node unless it is one already or is Cancelled.
[[noreturn]] void rethrowAt(const Model& model, NodeId id);

/// Throws it on in the user's names. One that names no node is put down to `suspect`.
[[noreturn]] void rethrowTranslated(const RunCopier& copier, const WorkerError& error, NodeId suspect = {});

/// Has the worker run what the copier made. It throws as above.
std::vector<Datum> runRequest(WorkerClient& worker, const RunCopier& copier, const RunRequest& request, NodeId suspect,
                              const Progress& progress);

/// What the worker measured.
struct TimedRuns {
    double loadMs = 0;
    std::vector<double> runsMs;
    /// The time that its threads together spent waiting for a core during those runs, as a share of their time.
    double waiting = 0;
    /// Of the worker's process so far.
    std::uint64_t peakBytes = 0;
    /// The JSON of the runtime's profiler, if that was on.
    std::string events;
    std::string runtimeVersion;
};

/// One model on one set of inputs, run in one go. Only what the wanted values need is run.
class RunSession {
public:
    /// `wanted` are values of the main graph.
    RunSession(const Model& model, const Shapes& shapes, WorkerClient& worker, ValueData inputs,
               std::vector<ValueId> wanted);

    /// With `staysLoaded` the worker keeps the model, so that running it again costs only its kernels.
    void runAll(const Progress& progress = {}, const RuntimeOptions& options = {}, bool staysLoaded = false);
    /// The model as the runtime would run it. Its nodes keep the names of the run copy.
    Model optimised(const RuntimeOptions& options, const Progress& progress);

    TimedRuns time(const RuntimeOptions& options, const Repeats& repeats, bool withProfiler, const Progress& progress);

    /// Constants are not among them: they count as part of their users.
    std::size_t nodeCount() const { return m_nodes.size(); }
    /// The inputs and the wanted values.
    const ValueData& values() const { return m_values; }

private:
    RunRequest& requestFor(const RuntimeOptions& options);
    NodeId firstCrashingNode(const RuntimeOptions& options, const Progress& progress);
    QCborValue ask(const RunRequest& request, const Progress& progress);

    WorkerClient& m_worker;
    RunCopier m_copier;
    ValueData m_values;
    std::vector<ValueId> m_fetch;
    std::vector<NodeId> m_nodes;
    RunRequest m_request;
};

std::vector<ValueId> modelOutputs(const Model& model);
/// The outputs of the main graph's nodes, in file order.
std::vector<ValueId> computedValues(const Model& model);
/// What it takes to compute values of the main graph, less Constant nodes. Throws if any lies on a cycle.
std::vector<NodeId> neededNodes(const Model& model, std::vector<ValueId> wanted);

} // namespace graft
