#pragma once

#include "core/debug/breakpoints.h"
#include "core/debug/evaluator.h"
#include "core/debug/pause.h"

#include <unordered_set>

namespace graft {

/// A place in a run, which moves as in an IDE. It always stands after a node, so that both its inputs and its outputs
/// are at hand. A move that fails throws a RunError and stands at that node; one that is cancelled stands where it has
/// got.
class Debugger {
public:
    explicit Debugger(Runtime& runtime);
    Debugger(const Debugger&) = delete;
    Debugger& operator=(const Debugger&) = delete;

    Breakpoints breakpoints;
    /// Go through bodies and functions node by node even where no breakpoint asks for it.
    bool entersAll = false;

    Evaluator& evaluator() { return m_evaluator; }
    /// As Evaluator::load. It stays where it was, as far as the model still has that place.
    void load(const Model& model, const Shapes& shapes, const ValueData& inputs, std::vector<ValueId> wanted = {},
              const Progress& progress = {});
    /// Goes to before the first node, and forgets what was overwritten and seen. A load() must follow.
    void restart();
    /// Goes to before the first node, and forgets nothing.
    void rewind();

    /// The next node, with all that is inside it.
    void step(const Progress& progress = {});
    /// Into the node that it stands after, unless it has just come out of that; else the next node, or into it.
    void stepInto(const Progress& progress = {});
    /// To after the node that it is inside of.
    void stepOut(const Progress& progress = {});
    /// To the node before. With `group`, nodes of this graph, to before the first of those.
    void stepBack(std::span<const NodeId> group = {}, const Progress& progress = {});
    /// Until all these nodes of this graph are done.
    void stepThrough(std::span<const NodeId> group, const Progress& progress = {});
    /// Back, if it has been passed for good.
    void runTo(NodeId target, const Progress& progress = {});
    /// To a breakpoint or the end.
    void resume(const Progress& progress = {});

    /// Runs only what it needs, and moves nothing. In a body or function that the run is not inside of, it is that of
    /// the first call or iteration.
    Held valueOf(ValueId id, const Progress& progress = {});
    void overwrite(ValueId id, Datum datum, const Progress& progress = {});
    /// The pass through that graph which valueOf() takes values from.
    ActivationPtr activationOf(GraphId graph, const Progress& progress = {});

    Pause pause();
    const SeenValues& seen() const { return m_seen; }
    /// Has the runtime make a plain run, if float16 has overflowed in a step. A sentence if that run does better.
    std::string steppingOverflow(const Progress& progress = {});

private:
    const Model& model() const { return m_evaluator.model(); }
    const Plan& planOf(const Activation& at) { return m_evaluator.plans().of(at.graph); }
    NodeId current();
    bool isFinished();

    /// Makes moves until `isThere` or a breakpoint. With `enters`, the first goes into its node.
    void travel(const std::function<bool()>& isThere, const Progress& progress, bool enters = false);
    void advance(bool enters, const Progress& progress);
    bool mustEnter(NodeId id);
    bool holdsTarget(NodeId id, NodeId target);
    void arrive(NodeId id, const Progress& progress);
    void checkOutputs(NodeId id, std::span<const Held> outputs);
    void moveTo(ActivationPtr at);
    ActivationPtr iterationOf(const ActivationPtr& caller, NodeId id, std::int64_t iteration, const Progress& progress);
    void markStale(Activation& at);
    void markAllStale();
    void recallValues();
    /// A sentence on the input or weight of the node that meets the condition already, if any does.
    std::string sourceOf(const std::string& condition, NodeId id);

    Evaluator m_evaluator;
    ActivationPtr m_at;
    NodeId m_failed;
    NodeId m_target;
    bool m_hasJustLeft = false;
    std::string m_reason;
    ValueId m_culprit;
    /// For the present move: the graphs that hold a breakpoint or its target.
    std::unordered_map<GraphId, bool> m_watchedGraphs;
    /// Values that met a condition. What only inherits it from them does not break again.
    std::unordered_set<Hash> m_tripped;
    std::vector<NodeId> m_overflows;
    SeenValues m_seen;
    std::unordered_set<ValueId> m_seenIds;
};

} // namespace graft
