// The debugger's moves. What it shows of values is in debugger_values.cpp.

#include "core/debug/debugger.h"

#include "core/model/naming.h"
#include "core/model/topology.h"

#include <QScopeGuard>

namespace graft {

void Debugger::load(const Model& model, const Shapes& shapes, const ValueData& inputs, std::vector<ValueId> wanted,
                    const Progress& progress) {
    std::vector<std::pair<ActivationPtr, std::vector<NodeId>>> before;
    for (ActivationPtr at = m_at; at; at = at->caller)
        before.emplace(before.begin(), at,
                       planOf(*at).nodes | std::views::take(at->done) | std::ranges::to<std::vector>());
    m_evaluator.load(model, shapes, inputs, std::move(wanted));
    m_at = m_evaluator.root();
    m_failed = {};
    m_reason.clear();
    m_culprit = {};
    markAllStale();
    for (const auto& [old, passed] : before) {
        if (old->caller) {
            if (planOf(*m_at).place[old->node] == 0 || !m_evaluator.canEnter(old->node))
                return;
            m_at->done = planOf(*m_at).place[old->node] - 1;
            ActivationPtr inner;
            try {
                inner = iterationOf(m_at, old->node, old->iteration.value_or(0), progress);
            } catch (const RunError&) {
                return; // The next move meets the same failure, and tells of it.
            }
            if (!inner || inner->graph != old->graph)
                return;
            moveTo(std::move(inner));
        }
        const Plan& plan = planOf(*m_at);
        const auto last = std::ranges::find_last_if(passed, [&plan](NodeId id) { return plan.place[id] > 0; });
        m_at->done = last.empty() ? 0 : plan.place[last.front()];
    }
}

void Debugger::restart() {
    m_evaluator.startAfresh();
    m_at = nullptr;
    m_hasJustLeft = false;
    m_tripped.clear();
    m_overflows.clear();
    m_seen = {};
    m_seenIds.clear();
}

void Debugger::rewind() {
    m_at = m_evaluator.root();
    m_at->done = 0;
    m_failed = {};
    m_hasJustLeft = false;
    m_tripped.clear();
}

NodeId Debugger::current() {
    if (m_failed)
        return m_failed;
    return m_at->done == 0 ? NodeId{} : planOf(*m_at).nodes[m_at->done - 1];
}

bool Debugger::isFinished() {
    return !m_at->caller && m_at->done == planOf(*m_at).nodes.size();
}

Pause Debugger::pause() {
    Pause pause{.isFinished = isFinished(), .reason = m_reason, .culprit = m_culprit};
    NodeId node = current();
    for (const Activation* at = m_at.get(); at; node = at->node, at = at->caller.get())
        pause.stack.insert(pause.stack.begin(),
                           {at->graph, node, at->iteration, at->iterations, at->done, planOf(*at).nodes.size()});
    return pause;
}

void Debugger::moveTo(ActivationPtr at) {
    m_at = std::move(at);
    markStale(*m_at);
}

ActivationPtr Debugger::iterationOf(const ActivationPtr& caller, NodeId id, std::int64_t iteration,
                                    const Progress& progress) {
    ActivationPtr inner = m_evaluator.enter(caller, id, progress);
    while (inner && inner->iteration.value_or(iteration) < iteration)
        inner = m_evaluator.next(*inner, progress);
    return inner;
}

bool Debugger::mustEnter(NodeId id) {
    if (!m_evaluator.canEnter(id))
        return false;
    Plans& plans = m_evaluator.plans();
    const auto isWatched = [this](NodeId inner) { return inner == m_target || breakpoints.isOn(model(), inner); };
    // Each step is a session of its own, so a seeded random op would give the same numbers in every iteration.
    const bool repeatsState = !model().node(id).is("If") && !model().node(id).bodies.empty() && plans.isStateful(id);
    return ((entersAll || breakpoints.hasConditions()) && !repeatsState) || plans.holds(id, isWatched, m_watchedGraphs);
}

void Debugger::arrive(NodeId id, const Progress& progress) {
    checkOutputs(id, m_evaluator.pass(*m_at, id, progress));
    if (m_reason.empty() && breakpoints.isOn(model(), id))
        m_reason = formatted("Breakpoint at {}.", describe(model(), id));
}

void Debugger::advance(bool enters, const Progress& progress) {
    m_hasJustLeft = false;
    for (;; progress.check()) {
        if (m_at->done == planOf(*m_at).nodes.size()) {
            if (ActivationPtr following = m_evaluator.next(*m_at, progress)) {
                moveTo(std::move(following));
                continue;
            }
            const NodeId left = m_at->node;
            m_at = m_at->caller;
            m_hasJustLeft = true;
            return arrive(left, progress);
        }
        const NodeId id = planOf(*m_at).nodes[m_at->done];
        const bool canEnter = m_evaluator.canEnter(id);
        const bool goesIn = canEnter && (std::exchange(enters, false) || mustEnter(id));
        ActivationPtr inner = goesIn ? m_evaluator.enter(m_at, id, progress) : nullptr;
        try {
            if (!inner)
                return arrive(id, progress);
        } catch (const RunError& error) {
            // Once more from inside, to stop at the node that fails with its inputs at hand.
            if (!canEnter || error.endedRuntime())
                throw;
            inner = m_evaluator.enter(m_at, id, progress);
            if (!inner)
                throw;
        }
        moveTo(std::move(inner));
    }
}

void Debugger::travel(const std::function<bool()>& isThere, const Progress& progress, bool enters) {
    m_failed = {};
    m_reason.clear();
    m_culprit = {};
    m_watchedGraphs.clear();
    const Activation& root = *m_evaluator.root();
    try {
        for (bool isFirst = true; !isFinished() && m_reason.empty() && (isFirst || !isThere()); isFirst = false) {
            advance(enters && isFirst, {progress.stop});
            if (progress.onFraction)
                progress.onFraction(static_cast<double>(root.done) / static_cast<double>(planOf(root).nodes.size()));
        }
    } catch (const RunError& error) {
        m_failed = error.node();
        throw;
    }
}

void Debugger::step(const Progress& progress) {
    travel([this, depth = m_at->depth] { return m_at->depth <= depth; }, progress);
}

void Debugger::stepInto(const Progress& progress) {
    if (!m_failed && !m_hasJustLeft && current() && m_evaluator.canEnter(current()))
        --m_at->done;
    travel([] { return true; }, progress, true);
}

void Debugger::stepOut(const Progress& progress) {
    travel([this, depth = m_at->depth] { return m_at->depth < depth; }, progress);
}

void Debugger::resume(const Progress& progress) {
    travel([] { return false; }, progress);
}

void Debugger::stepThrough(std::span<const NodeId> group, const Progress& progress) {
    std::size_t last = 0;
    for (const NodeId id : group)
        last = std::max(last, planOf(*m_at).place[id]);
    if (last > m_at->done)
        travel([this, last, at = m_at] { return at->done >= last; }, progress);
}

void Debugger::stepBack(std::span<const NodeId> group, const Progress& progress) {
    std::size_t first = m_at->done + (std::exchange(m_failed, {}) ? 1 : 0);
    for (const NodeId id : group)
        if (const std::size_t place = planOf(*m_at).place[id]; place > 0)
            first = std::min(first, place);
    ActivationPtr at = m_at;
    std::size_t done = std::max<std::size_t>(first, 1) - 1;
    while (done == 0 && at->caller) {
        const std::int64_t iteration = at->iteration.value_or(0);
        const ActivationPtr earlier =
            iteration > 0 ? iterationOf(at->caller, at->node, iteration - 1, progress) : nullptr;
        done = earlier ? planOf(*earlier).nodes.size() : at->caller->done;
        at = earlier ? earlier : at->caller;
    }
    at->done = done;
    const bool isOtherPass = at != m_at;
    moveTo(std::move(at));
    if (isOtherPass)
        recallValues();
    m_hasJustLeft = false;
    m_reason.clear();
    m_culprit = {};
    m_tripped.clear();
    if (!current())
        return;
    m_evaluator.pass(*m_at, current(), progress);
    for (const ValueId input : dependencies(model(), current()))
        if (m_seen[input].isStale)
            m_evaluator.onValue(input, m_evaluator.value(*m_at, input, progress));
}

bool Debugger::holdsTarget(NodeId id, NodeId target) {
    return id == target ||
           m_evaluator.plans().holds(id, [target](NodeId inner) { return inner == target; }, m_watchedGraphs);
}

void Debugger::runTo(NodeId target, const Progress& progress) {
    if (m_evaluator.plans().of(model().node(target).graph).place[target] == 0)
        fail("{} is a constant, and has no step of its own.", describe(model(), target));
    m_watchedGraphs.clear();
    const auto leadsThere = [&](NodeId id) { return holdsTarget(id, target); };
    // It is ahead if a later node or iteration leads to it. Else go back to the innermost place that did.
    bool isAhead = false;
    ActivationPtr behind;
    for (ActivationPtr at = m_at; at && !isAhead; at = at->caller) {
        const std::span nodes(planOf(*at).nodes);
        const bool wasPassed = std::ranges::any_of(nodes.first(at->done), leadsThere);
        isAhead = std::ranges::any_of(nodes.subspan(at->done + (at == m_at ? 0 : 1)), leadsThere) ||
                  (at->iteration && (wasPassed || behind) && *at->iteration + 1 < at->iterations.value_or(INT64_MAX));
        behind = behind || !wasPassed ? behind : at;
    }
    if (!isAhead && behind) {
        const std::span passed = std::span(planOf(*behind).nodes).first(behind->done);
        behind->done = std::ranges::find_last_if(passed, leadsThere).begin() - passed.begin();
        moveTo(behind);
    }
    m_target = target;
    const auto forget = qScopeGuard([this] { m_target = {}; });
    travel([this, target] { return current() == target; }, progress);
    if (m_reason.empty() && current() != target)
        m_reason = formatted("With these inputs the run does not come to {}.", describe(model(), target));
}

} // namespace graft
