#pragma once

#include "core/runtime/run_copy.h"
#include "core/runtime/runtime.h"

namespace graft {

/// A run failed, at `node` if that is known.
class RunError : public Error {
public:
    enum class Cause : std::uint8_t {
        /// The runtime would not load the model.
        Model,
        Kernel,
        Crash,
        /// The runtime's process was ended from outside.
        Killed,
    };

    RunError(const std::string& message, NodeId node, Cause cause = Cause::Model)
        : Error(message), m_node(node), m_cause(cause) {}
    /// `text` stands for what the runtime said.
    RunError(const std::string& text, NodeId node, const RuntimeFailure& source);
    NodeId node() const { return m_node; }
    Cause cause() const { return m_cause; }
    bool endedRuntime() const { return m_cause == Cause::Crash || m_cause == Cause::Killed; }
    /// The model loaded and a kernel refused its inputs, so other inputs might do.
    bool inKernel() const { return m_cause == Cause::Kernel; }

private:
    NodeId m_node;
    Cause m_cause;
};

/// In a handler of an Error: throws it on, as a RunError at that node unless it is one already or is Cancelled.
[[noreturn]] void rethrowAt(const Model& model, NodeId id);

/// Throws it on in the user's names. One that names no node is put down to `suspect`.
[[noreturn]] void rethrowTranslated(const RunCopier& copier, const RuntimeFailure& error, NodeId suspect = {});

/// Whether the runtime is to keep a model after its run, so that running it again costs only its kernels.
enum class KeepLoaded : std::uint8_t { No, Yes };

/// Runs what the copier made. It throws as above.
std::vector<Datum> runCopy(Runtime& runtime, const RunCopier& copier, const RuntimeRequest& request, KeepLoaded keep,
                           NodeId suspect, const Progress& progress);

/// One model on one set of inputs, run in one go. Only what the wanted values need is run.
class RunSession {
public:
    /// `wanted` are values of the main graph.
    RunSession(const Model& model, const Shapes& shapes, Runtime& runtime, ValueData inputs,
               std::vector<ValueId> wanted);

    void runAll(const Progress& progress = {}, const RuntimeOptions& options = {}, KeepLoaded keep = KeepLoaded::No);
    /// Whether the runtime still has the model of the last runAll().
    bool isLoaded() const { return m_runtime.keeps(m_request.model); }
    /// The model as the runtime would run it. Its nodes keep the names of the run copy.
    Model optimised(const RuntimeOptions& options, const Progress& progress);

    TimedRuns time(const RuntimeOptions& options, const Repeats& repeats, bool withProfiler, const Progress& progress);

    /// Constants are not among them: they count as part of their users.
    std::size_t nodeCount() const { return m_nodes.size(); }
    /// The inputs and the wanted values.
    const ValueData& values() const { return m_values; }

private:
    ValueData inputs() const;
    const RuntimeRequest& requestFor(const RuntimeOptions& options);
    NodeId firstCrashingNode(const RuntimeOptions& options, const Progress& progress);
    void requireKernels() const;

    Runtime& m_runtime;
    RunCopier m_copier;
    ValueData m_values;
    std::vector<ValueId> m_fetch;
    std::vector<NodeId> m_nodes;
    RuntimeRequest m_request;
};

std::vector<ValueId> modelOutputs(const Model& model);
/// The outputs of the main graph's nodes, in file order.
std::vector<ValueId> computedValues(const Model& model);
/// What it takes to compute values of the main graph, less Constant nodes. Throws if any lies on a cycle.
std::vector<NodeId> neededNodes(const Model& model, std::vector<ValueId> wanted);

} // namespace graft
