#pragma once

#include "core/run/run_copy.h"
#include "core/run/worker_client.h"

namespace graft {

/// A run failed, at `node` if that is known.
class RunError : public Error {
public:
    RunError(const std::string& message, NodeId node, bool inKernel = false)
        : Error(message), m_node(node), m_inKernel(inKernel) {}
    NodeId node() const { return m_node; }
    /// The model loaded and a kernel refused its inputs, so other inputs might do.
    bool inKernel() const { return m_inKernel; }

private:
    NodeId m_node;
    bool m_inKernel;
};

/// One model on one set of inputs, run at once or node by node. Only what the wanted values need is run.
class RunSession {
public:
    /// `wanted` are values of the main graph.
    RunSession(const Model& model, const Shapes& shapes, WorkerClient& worker, ValueData inputs,
               std::vector<ValueId> wanted);

    /// Computes the wanted values in one go.
    void runAll(const Progress& progress = {}, bool optimise = false);

    /// The nodes that step() goes through. Constants are not among them: they count as part of their users.
    std::size_t stepCount() const { return m_plan.size(); }
    std::size_t stepsDone() const { return m_done; }
    bool finished() const { return m_done == m_plan.size(); }
    /// Runs the next node and returns it. All its outputs are known afterwards.
    NodeId step(const Progress& progress = {});
    /// Lets go of what the last step's node used and made, where nothing later needs it and it is not wanted.
    void releaseUnneeded();

    /// The inputs and all that has been computed.
    const ValueData& values() const { return m_values; }

private:
    void compute(std::span<const NodeId> nodes, std::vector<ValueId> fetch, bool prepack, bool optimise,
                 const Progress& progress);

    Model m_model;
    WorkerClient& m_worker;
    RunCopier m_copier;
    ValueData m_values;
    std::vector<ValueId> m_wanted;
    std::vector<NodeId> m_plan;
    std::size_t m_done = 0;
    /// After how many steps a value is no longer needed.
    Table<ValueId, std::size_t> m_neededUntil;
};

std::vector<ValueId> modelOutputs(const Model& model);
/// The outputs of the main graph's nodes, in file order.
std::vector<ValueId> computedValues(const Model& model);

} // namespace graft
