#include "core/trial/divergence.h"

#include "core/base/text.h"
#include "core/debug/evaluator.h"
#include "core/infer/fact.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/tensor/stored_data.h"
#include "core/tensor/tensor_math.h"

namespace graft {
namespace {

/// Whether a small change of its input can change the result of the op by much, however exactly it is computed.
bool jumpsOrWraps(const Node& node, const Datum& result) {
    static const auto ops = splitList("Round Floor Ceil Sign Mod Sin Cos Tan Atan Div Reciprocal Log Hardmax TopK "
                                      "DynamicQuantizeLinear",
                                      ' ');
    const bool givesFloats = elementType(result.tensor.type).kind == ElementType::Kind::Float;
    return !givesFloats || std::ranges::contains(ops, node.opType());
}

/// Whether the outputs leave the tolerance when the inputs move by a hundredth of what float16 rounds away, as those of
/// a vocoder do, whose phase drifts. No model that holds anything in 16 bits could then give the same.
bool isSensitive(TrialRunner& runner, const DivergenceSearch& search) {
    constexpr double nudge = 1 + 0x1p-18;
    ValueData nudged = search.inputsBefore;
    bool hasFloats = false;
    for (Datum& input : nudged | std::views::values) {
        if (input.tensor.type != dtype::float32)
            continue;
        std::size_t clamped = 0;
        input.tensor = scaleTensor(input.tensor, nudge, clamped);
        hasFloats = true;
    }
    if (!hasFloats || hasNarrowFloats(runner.model(), runner.shapes()))
        return false;
    const std::vector<ValueId> outputs(std::from_range, search.outputs | std::views::values);
    const ValueData exact = runner.run(search.inputsBefore, outputs);
    const ValueData moved = runner.run(nudged, outputs);
    return std::ranges::any_of(outputs, [&](ValueId id) {
        return discrepancyOf(exact.at(id), moved.at(id), search.tolerance).isBeyondTolerance;
    });
}

class DivergenceFinder {
public:
    DivergenceFinder(TrialRunner& before, TrialRunner& after, const DivergenceSearch& search)
        : m_old(before.model()),
          m_new(after.model()),
          m_shapes(after.shapes()),
          m_search(search),
          m_progress(after.progress()),
          m_anyOpMayMagnify(!hasNarrowFloats(m_new, m_shapes) || isSensitive(before, search)),
          m_before(before.runtime()),
          m_after(after.runtime()) {
        m_before.prepacks = m_after.prepacks = false;
        m_before.load(m_old, before.shapes(), search.inputsBefore,
                      {std::from_range, search.outputs | std::views::values});
        m_after.load(m_new, m_shapes, search.inputsAfter, {std::from_range, search.outputs | std::views::keys});
    }

    Divergence find() {
        try {
            for (const NodeId id : m_after.plans().of(m_new.main()).nodes)
                if (m_result.outputsAgree)
                    step(id);
        } catch (const RunError&) {
            // What was found before a node failed still stands.
            m_result.outputsAgree = false;
        }
        std::ranges::sort(m_addedErrors, std::greater());
        m_result.worstNodes.assign_range(m_addedErrors | std::views::values);
        return std::move(m_result);
    }

private:
    ValueId counterpartOf(ValueId id) const {
        if (const auto output = m_search.outputs.find(id); output != m_search.outputs.end())
            return output->second;
        // Sizes are left out, since a rewrite may write the same ones in another way.
        const bool isData = m_shapes.fact(id) && m_shapes.fact(id)->fromData;
        const bool wasComputed = m_old.has(id) && m_old.isDefined(id) && m_old.value(id).graph == m_old.main();
        return isData && wasComputed ? id : ValueId{};
    }

    /// The earlier version is stepped along, so that what it has computed is not dropped and computed again.
    Datum valueBefore(ValueId id) {
        Activation& root = *m_before.root();
        const Plan& plan = m_before.plans().of(m_old.main());
        while (root.done < plan.place[m_old.producer(id)])
            m_before.pass(root, plan.nodes[root.done], m_progress);
        return m_before.value(root, id, m_progress)->datum;
    }

    Datum inTypeOf(ValueId id, const Datum& datum) const {
        const int type = elementTypeOf(m_shapes.type(id));
        if (type == datum.tensor.type || !elementType(type).isReal() || !elementType(datum.tensor.type).isReal())
            return datum;
        std::size_t clamped = 0;
        return {.tensor = castTensor(datum.tensor, type, clamped)};
    }

    void step(NodeId id) {
        const std::vector<Held> results = m_after.pass(*m_after.root(), id, m_progress);
        double inherited = 0;
        for (const ValueId input : dependencies(m_new, id))
            inherited = std::max(inherited, m_errors[input]);
        for (const auto& [output, result] : std::views::zip(m_new.node(id).outputs, results)) {
            if (!output)
                continue;
            m_errors.edit(output) = inherited;
            if (const ValueId old = counterpartOf(output))
                judge(output, valueBefore(old), result->datum, inherited);
        }
    }

    void judge(ValueId id, const Datum& expected, const Datum& result, double inherited) {
        const NodeId node = m_new.producer(id);
        const Datum got = m_search.sampleOf ? m_search.sampleOf(result, expected) : result;
        const Discrepancy found = discrepancyOf(expected, got, m_search.tolerance, m_progress);
        if (found.isBeyondTolerance && magnifies(id, expected, inherited)) {
            m_result.magnifiers.push_back(node);
            m_after.overwrite(*m_after.root(), id, inTypeOf(id, expected));
            m_errors.edit(id) = 0;
            return;
        }
        m_errors.edit(id) = found.relativeError;
        if (!m_result.node && found.relativeError > inherited)
            m_addedErrors.emplace_back(found.relativeError - inherited, node);
        if (!found.isBeyondTolerance)
            return;
        if (!m_result.node) {
            m_result.node = node;
            m_result.value = id;
            m_result.found = found;
        }
        if (m_search.outputs.contains(id) || m_search.sampleOf)
            m_result.outputsAgree = false;
    }

    /// Whether the inputs of the value's node agree, and the node gives what it gave if they are made equal.
    bool magnifies(ValueId id, const Datum& expected, double inherited) {
        const bool mayMagnify = m_anyOpMayMagnify || jumpsOrWraps(m_new.node(m_new.producer(id)), expected);
        if (m_search.sampleOf || !mayMagnify || inherited == 0 ||
            inherited > m_search.tolerance.relative * m_search.tolerance.peakFactor)
            return false;
        const std::optional<Datum> own = fromEarlierInputs(id);
        return own && !discrepancyOf(expected, *own, m_search.tolerance, m_progress).isBeyondTolerance;
    }

    /// Computes a value of the later version from the nearest values of the earlier.
    std::optional<Datum> fromEarlierInputs(ValueId id) {
        const Plan& plan = m_after.plans().of(m_new.main());
        std::vector<NodeId> nodes{m_new.producer(id)};
        ValueData feeds;
        for (std::size_t next = 0; next < nodes.size(); ++next) {
            for (const ValueId input : dependencies(m_new, nodes[next])) {
                if (hasStoredData(m_new, input))
                    continue;
                if (const ValueId old = counterpartOf(input))
                    feeds[input] = inTypeOf(input, valueBefore(old));
                else if (m_errors[input] == 0)
                    feeds[input] = m_after.value(*m_after.root(), input, m_progress)->datum;
                else if (!std::ranges::contains(nodes, m_new.producer(input)))
                    nodes.push_back(m_new.producer(input));
            }
        }
        std::ranges::sort(nodes, {}, [&plan](NodeId node) { return plan.place[node]; });
        try {
            return m_after.runAside(*m_after.root(), nodes, feeds, {&id, 1}, m_progress).front();
        } catch (const RunError&) {
            return std::nullopt;
        }
    }

    const Model& m_old;
    const Model& m_new;
    const Shapes& m_shapes;
    const DivergenceSearch& m_search;
    const Progress& m_progress;
    /// In 16 bits errors pile up from node to node, which is a fault wherever it can be avoided.
    bool m_anyOpMayMagnify;
    Evaluator m_before;
    Evaluator m_after;
    /// The relative error of each value. One with no counterpart has the largest of its node's inputs.
    Table<ValueId, double> m_errors;
    std::vector<std::pair<double, NodeId>> m_addedErrors;
    Divergence m_result;
};

} // namespace

Divergence findDivergence(TrialRunner& before, TrialRunner& after, const DivergenceSearch& search) {
    return DivergenceFinder(before, after, search).find();
}

} // namespace graft
