#pragma once

#include "core/debug/activation.h"
#include "core/runtime/run_session.h"

namespace graft {

/// Computes any value of a model on demand, one node at a time, inside bodies and functions too. Values are kept under
/// keys that stand for how they were computed, so after an edit only what it changed is run again.
class Evaluator {
public:
    explicit Evaluator(Runtime& runtime) : m_runtime(runtime), m_store(runtime.scratch()) {}

    Runtime& runtime() const { return m_runtime; }

    /// Hears of each value that a node gives or a graph is given.
    std::function<void(ValueId, const Held&)> onValue;
    /// As a plain run does. A step is quicker without, but then rounds otherwise than that run.
    bool prepacks = true;

    /// Steps are never optimised.
    void setOptions(const RuntimeOptions& options, std::uint64_t budget);
    const RuntimeOptions& options() const { return m_options; }
    /// Takes another version of the model or other inputs. Activations of the one before must not be used any more.
    /// `wanted` is as for Plans.
    void load(const Model& model, const Shapes& shapes, const ValueData& inputs, std::vector<ValueId> wanted = {});
    /// Forgets what was overwritten, and what stateful ops gave. Takes effect with the next load().
    void startAfresh();

    const Model& model() const { return m_plans.model(); }
    const Shapes& shapes() const { return m_shapes; }
    Plans& plans() { return m_plans; }
    ValueStore& store() { return m_store; }
    const RunCopier& copier() const { return *m_copier; }
    const ActivationPtr& root() const { return m_root; }
    /// How many times the runtime has been asked so far.
    std::size_t requestCount() const { return m_requests; }

    /// Of a value that `at` can see.
    Hash keyOf(Activation& at, ValueId id);
    /// Null if it would have to be computed or read.
    Held known(Activation& at, ValueId id);
    /// Runs what it takes. Throws a RunError at the node that fails.
    Held value(Activation& at, ValueId id, const Progress& progress);
    /// The node's outputs by slot, with null for absent ones.
    std::vector<Held> run(Activation& at, NodeId id, const Progress& progress);
    /// Runs the node, counts it and all before it as done, and holds on to what later nodes need.
    std::vector<Held> pass(Activation& at, NodeId id, const Progress& progress);

    /// What the runtime must be fed to run the node.
    ValueData feedsOf(Activation& at, NodeId id, const Progress& progress);
    /// Runs nodes of `at` on the given data, and keeps nothing.
    std::vector<Datum> runAside(const Activation& at, std::span<const NodeId> nodes, const ValueData& feeds,
                                std::span<const ValueId> fetch, const Progress& progress);

    /// All that depends on the value is computed from this instead.
    void overwrite(Activation& at, ValueId id, Datum datum);
    /// For `at` and its callers, after something was overwritten elsewhere.
    void renewKeys(Activation& at);
    bool isOverwrite(const Held& value) const;
    bool hasOverwrites() const { return !m_overwrites.empty(); }
    /// Has a stateful node give this.
    void dictate(Activation& at, ValueId id, Datum datum);

    /// An If, a Loop, a Scan from opset 9 on, or a call of a local function.
    bool canEnter(NodeId id) const;
    /// The branch, the call or the first iteration. Null if there are no iterations.
    ActivationPtr enter(const ActivationPtr& at, NodeId id, const Progress& progress);
    /// Finishes `inner`, and returns the next iteration. If there is none, the calling node gets its outputs.
    ActivationPtr next(Activation& inner, const Progress& progress);

private:
    /// Where a value really lives. Empty for an input that a call leaves out.
    struct Source {
        Activation* at = nullptr;
        ValueId id;
    };

    Source locate(Activation& at, ValueId id) const;
    Held overwriting(const Source& source) const;
    void assignKeys(Activation& at);
    void compute(Activation& at, NodeId last, const Progress& progress);
    std::vector<Held> knownOutputs(Activation& at, NodeId id);
    void keepOutput(Activation& at, ValueId id, Datum datum);
    void give(Activation& at, ValueId id, Held value);

    ActivationPtr activation(const ActivationPtr& caller, NodeId id, GraphId graph,
                             std::optional<std::int64_t> iteration);
    ActivationPtr enterFunction(const ActivationPtr& at, NodeId id, GraphId function);
    ActivationPtr loopIteration(const ActivationPtr& at, NodeId id, std::int64_t iteration, Held condition,
                                std::span<const Held> carried, const Progress& progress);
    ActivationPtr scanIteration(const ActivationPtr& at, NodeId id, std::int64_t iteration,
                                std::span<const Held> carried, const Progress& progress);
    void finishCall(Activation& inner, std::vector<Datum> outputs);

    Runtime& m_runtime;
    ValueStore m_store;
    RuntimeOptions m_options;
    Plans m_plans;
    Shapes m_shapes;
    std::unique_ptr<RunCopier> m_copier;
    ActivationPtr m_root;
    std::size_t m_requests = 0;

    /// By the identity of the activation.
    std::map<std::pair<Hash, ValueId>, Held> m_overwrites;
    /// Stands for all that is overwritten inside a node, which must then be gone through and not run whole.
    std::map<std::pair<Hash, NodeId>, Hash> m_overwrittenInside;
    /// What stateful ops gave, which could not be computed again.
    std::unordered_map<Hash, Held> m_irreplaceable;
    std::uint64_t m_epoch = 0;
};

/// Stands for the type, shape and elements.
Hash contentKey(const Datum& datum);

} // namespace graft
