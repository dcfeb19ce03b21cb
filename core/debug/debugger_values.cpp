// The part of Debugger that watches, fetches and overwrites values.

#include "core/base/text.h"
#include "core/debug/debugger.h"
#include "core/judge/discrepancy.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/tensor/stored_data.h"

namespace graft {

Debugger::Debugger(Runtime& runtime) : m_evaluator(runtime) {
    m_evaluator.onValue = [this](ValueId id, const Held& value) {
        if (m_seen[id].key != value->key || m_seen[id].isStale)
            m_seen.edit(id) = {value->summary, value->key, false, m_evaluator.isOverwrite(value)};
        m_seenIds.insert(id);
    };
}

void Debugger::markStale(Activation& at) {
    const auto mark = [&](ValueId id) {
        if (m_seen[id].summary)
            if (const bool isStale = m_seen[id].key != m_evaluator.keyOf(at, id); isStale != m_seen[id].isStale)
                m_seen.edit(id).isStale = isStale;
    };
    for (const Port& port : model().graph(at.graph).inputs)
        mark(port.value);
    for (const NodeId id : planOf(at).nodes)
        std::ranges::for_each(model().node(id).outputs, mark);
}

void Debugger::markAllStale() {
    for (const ValueId id : m_seenIds)
        m_seen.edit(id).isStale = true;
    for (Activation* at = m_at.get(); at; at = at->caller.get())
        markStale(*at);
}

/// What was seen last in a body is of a later iteration than the one that a step back has come to.
void Debugger::recallValues() {
    std::vector<ValueId> ids(std::from_range, model().graph(m_at->graph).inputs | std::views::transform(&Port::value));
    for (const NodeId id : planOf(*m_at).nodes | std::views::take(m_at->done))
        ids.append_range(model().node(id).outputs);
    for (const ValueId id : ids)
        if (const Held value = id ? m_evaluator.known(*m_at, id) : nullptr)
            m_evaluator.onValue(id, value);
}

std::string Debugger::sourceOf(const std::string& condition, NodeId id) {
    constexpr std::size_t maxRead = 1 << 26;
    for (const ValueId input : dependencies(model(), id)) {
        const bool isWeight = hasStoredData(model(), input);
        if (isWeight ? storedShape(model(), input).count() > maxRead
                     : !model().isInput(input) || model().value(input).graph != model().main())
            continue;
        const Held value = m_evaluator.value(*m_at, input, {});
        if (breakpoints.conditionMetBy(value->datum, value->summary->statistics) == condition)
            return formatted(" The {} \"{}\" has one already.", isWeight ? "weight" : "input",
                             model().value(input).name);
    }
    return {};
}

void Debugger::checkOutputs(NodeId id, std::span<const Held> outputs) {
    const auto anyInput = [&](const auto& isSo) { return std::ranges::any_of(dependencies(model(), id), isSo); };
    for (const auto& [output, value] : std::views::zip(model().node(id).outputs, outputs)) {
        if (!output)
            continue;
        const Statistics& statistics = value->summary->statistics;
        if (value->datum.tensor.type == dtype::float16 && statistics.infinities > 0 &&
            !std::ranges::contains(m_overflows, id) && !anyInput([this](ValueId input) {
                return m_seen[input].summary && m_seen[input].summary->statistics.infinities > 0;
            }))
            m_overflows.push_back(id);

        const std::string met = breakpoints.conditionMetBy(value->datum, statistics);
        if (met.empty())
            continue;
        const auto trip = [&met](Hash key) { return hashOf(key, met); };
        m_tripped.insert(trip(value->key));
        const auto hasTripped = [&](ValueId input) {
            return m_tripped.contains(trip(m_evaluator.keyOf(*m_at, input)));
        };
        if (!m_reason.empty() || anyInput(hasTripped))
            continue;
        m_culprit = output;
        m_reason =
            formatted("The first {} is in \"{}\", from {}{}.{}", met, model().value(output).name, describe(model(), id),
                      m_at->caller ? " in " + graphPath(model(), m_at->graph) : "", sourceOf(met, id));
    }
}

ActivationPtr Debugger::activationOf(GraphId graph, const Progress& progress) {
    for (ActivationPtr at = m_at; at; at = at->caller)
        if (at->graph == graph)
            return at;
    const NodeId owner = model().graph(graph).owner;
    std::unordered_map<GraphId, bool> leading;
    const auto calls = [&](NodeId id) { return calledFunction(model(), model().node(id)) == graph; };
    const auto leadsThere = [&](NodeId id) { return calls(id) || m_evaluator.plans().holds(id, calls, leading); };
    ActivationPtr at = owner ? activationOf(model().node(owner).graph, progress) : m_evaluator.root();
    while (at && at->graph != graph) {
        const std::vector<NodeId>& nodes = planOf(*at).nodes;
        const auto found = owner ? std::ranges::find(nodes, owner) : std::ranges::find_if(nodes, leadsThere);
        if (found != nodes.end() && !m_evaluator.canEnter(*found))
            fail("{} runs as one step, so the values inside it are not at hand.", describe(model(), *found));
        at = found == nodes.end() ? nullptr : m_evaluator.enter(at, *found, progress);
    }
    if (!at)
        fail("With these inputs {} does not run.", graphPath(model(), graph));
    return at;
}

Held Debugger::valueOf(ValueId id, const Progress& progress) {
    Held value = m_evaluator.value(*activationOf(model().value(id).graph, progress), id, progress);
    m_evaluator.onValue(id, value);
    return value;
}

void Debugger::overwrite(ValueId id, Datum datum, const Progress& progress) {
    const ActivationPtr at = activationOf(model().value(id).graph, progress);
    m_evaluator.overwrite(*at, id, std::move(datum));
    m_evaluator.renewKeys(*m_at);
    markAllStale();
    m_seen.edit(id).isStale = false;
}

std::string Debugger::steppingOverflow(const Progress& progress) {
    std::erase_if(m_overflows, [this](NodeId id) { return !model().has(id); });
    if (m_overflows.empty() || m_evaluator.hasOverwrites() || modelOutputs(model()).empty())
        return {};
    Activation& root = *m_evaluator.root();
    ValueData inputs;
    for (const auto& [id, value] : root.given)
        inputs[id] = value->datum;
    RunSession plain(model(), m_evaluator.shapes(), m_evaluator.runtime(), std::move(inputs), modelOutputs(model()));
    try {
        plain.runAll(progress, m_evaluator.options());
    } catch (const RunError&) {
        return {}; // The model is broken further down, so there is nothing to set against the steps.
    }
    const auto isFinite = [&plain](ValueId id) {
        const Statistics statistics = statisticsOf(plain.values().at(id));
        return statistics.nans + statistics.infinities == 0;
    };
    const auto differs = [&](ValueId id) {
        return !differenceOf(plain.values().at(id), m_evaluator.value(root, id, progress)->datum, {0, 1e-2, true})
                    .empty();
    };
    if (isFinished() ? std::ranges::none_of(modelOutputs(model()), differs)
                     : !std::ranges::all_of(modelOutputs(model()), isFinite))
        return {};
    return formatted(
        "Float16 overflows at {} only in stepping, which rounds each value. A plain run keeps float32 "
        "between such nodes, and gives {} outputs.",
        joined(m_overflows | std::views::take(3), " and ", [this](NodeId id) { return describe(model(), id); }),
        isFinished() ? "other" : "finite");
}

} // namespace graft
