// The walk through a probed model.

#include "core/base/text.h"
#include "core/infer/fact.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/topology.h"
#include "core/rewrite/sizes/size_rules.h"

namespace graft {
namespace {

class SizeWalk {
public:
    explicit SizeWalk(SizeTrace& trace) : m_trace(trace), m_model(trace.model()) {}

    void walk(GraphId graph) {
        if (!m_walked.insert(graph).second)
            return;
        for (const Port& input : m_model.graph(graph).inputs.toVector())
            m_trace.notice(input.value);
        for (const NodeId id : topologicalOrder(m_model, graph).nodes)
            if (m_model.has(id))
                visit(id, Node(m_model.node(id)));
    }

private:
    void visit(NodeId id, const Node& node) {
        m_trace.reach(id);
        const GraphId function = calledFunction(m_model, node);
        if (function && !m_walked.contains(function))
            for (const auto& [port, input] : std::views::zip(m_model.graph(function).inputs, node.inputs))
                m_trace.setMerges(port.value, m_trace.mergesOf(input));
        std::vector<ValueId> sources = node.inputs;
        for (const GraphId inner : innerGraphs(m_model, node)) {
            walk(inner);
            sources.append_range(outputsOf(m_model, inner));
        }

        const bool hasProbe =
            std::ranges::any_of(node.inputs, [this](ValueId input) { return m_trace.hasProbe(input); });
        const bool isStandard = node.domain().empty() && !node.outputs.empty() && node.outputs.front();
        for (const ValueId output : node.outputs)
            if (output && hasProbe)
                m_trace.inheritMerges(output, sources);
        if (isStandard)
            applyRules(id, node, hasProbe);
        else if (hasProbe && node.domain() == "ai.onnx.ml")
            giveSamplesRows(m_trace, id, node);
        if (hasProbe && alwaysRuns(node.graph))
            checkConditions(id);
        for (const ValueId output : node.outputs)
            m_trace.notice(output);
    }

    void applyRules(NodeId id, const Node& node, bool hasProbe) {
        static const auto rules = rulesByOp<SizeRule>({{"Reshape Flatten Squeeze Unsqueeze", followReshape},
                                                       {"AveragePool MaxPool", followPool},
                                                       {"Conv", followPadding},
                                                       {"Slice", followSlice},
                                                       {"Split", followSplit},
                                                       {"TopK DFT", followLength},
                                                       {"Gather", followGather},
                                                       {"ScatterND", followScatter}});
        // These may meet an old size after the probes have been pooled away.
        static const auto rulesWithNoProbe = rulesByOp<SizeRule>({{"Resize Upsample", followResize},
                                                                  {"Col2Im AffineGrid MaxUnpool", followMapSize},
                                                                  {"Expand Tile", followExpand},
                                                                  {"Mul Div Clip Min Max", followScalar}});
        if (const auto rule = rulesWithNoProbe.find(node.opType()); rule != rulesWithNoProbe.end())
            rule->second(m_trace, id, node);
        // These come second, and so see the node as it was mended.
        static const auto guards =
            rulesByOp<SizeRule>({{"Add Sub Mul Div Mod Clip Min Max", refuseNumbersMadeOfSizes},
                                 {"Gather GatherElements GatherND ScatterElements ScatterND", refuseFixedIndices},
                                 {"GridSample", refuseFixedGrid}});
        if (const auto guard = guards.find(node.opType()); guard != guards.end())
            guard->second(m_trace, id, Node(m_model.node(id)));
        if (!hasProbe)
            return;
        if (const auto rule = rules.find(node.opType()); rule != rules.end())
            rule->second(m_trace, id, node);
        fitOperands(m_trace, id, Node(m_model.node(id)));
        m_trace.reach(id);
        if (alwaysRuns(node.graph))
            keepSamplesApart(m_trace, id, Node(m_model.node(id)));
        if (node.is("Concat"))
            noteSum(m_model.node(id));
    }

    /// A branch may be there for the very sizes that it takes.
    bool alwaysRuns(GraphId graph) const {
        for (; graph; graph = outerGraph(m_model, graph))
            if (const NodeId owner = m_model.graph(graph).owner; owner && m_model.node(owner).is("If"))
                return false;
        return true;
    }

    void noteSum(const Node& concat) {
        const Formulas dims = m_trace.dimsOf(concat.outputs.front());
        const std::optional<std::size_t> axis = axisIndex(concat.intAttribute("axis", 1), dims.size());
        if (!axis || !m_trace.hasProbe(dims[*axis]))
            return;
        Merge sum{dims[*axis]};
        for (const ValueId input : concat.inputs)
            sum.factors.push_back(m_trace.dimsOf(input).size() == dims.size() ? m_trace.dimsOf(input)[*axis]
                                                                              : Formula());
        std::erase_if(m_trace.sums, [&sum](const Merge& earlier) { return earlier.size.is(sum.size); });
        m_trace.sums.push_back(std::move(sum));
    }

    /// Whether a size that must equal a number stands for something else than it did. A map of 8×2 has as many elements
    /// as one of 4×4, and what was made for the one is still wrong for the other.
    bool isOtherThanNumber(const Node& node, const Formula& size, std::int64_t number) const {
        if (!m_trace.newSize(size).is(number))
            return true;
        if (m_trace.oldSize(size) != number)
            return m_trace.hasBatch(size);
        for (const ValueId input : node.inputs)
            for (const Merge& merge : m_trace.mergesOf(input))
                if (std::ranges::includes(size.symbols(), merge.size.symbols()) &&
                    std::ranges::any_of(merge.factors, [this](const Formula& factor) {
                        return m_trace.hasProbe(factor) && m_trace.changes(factor);
                    }))
                    return true;
        return false;
    }

    void checkConditions(NodeId id) {
        const NodeResult* result = m_trace.shapes().result(id);
        if (!result || m_trace.obstacle())
            return;
        for (const Condition& condition : result->conditions | std::views::keys) {
            if (condition.assumed || !m_trace.hasProbe(condition.left + condition.right * 2))
                continue;
            const bool isLeftFixed = condition.left.number().has_value();
            const Formula& size = isLeftFixed ? condition.right : condition.left;
            const std::optional<std::int64_t> number = (isLeftFixed ? condition.left : condition.right).number();
            const bool isEquation =
                condition.kind == Condition::Kind::Equal || condition.kind == Condition::Kind::Broadcast;
            const Condition now{condition.kind, m_trace.newSize(condition.left), m_trace.newSize(condition.right)};
            const bool isPinned =
                isEquation && number && m_trace.isOfProbes(size) && isOtherThanNumber(m_model.node(id), size, *number);
            if (!isPinned && now.holds().value_or(true))
                continue;
            const std::string cause = isPinned ? formatted("It takes a size of {} alone, as it was.", *number)
                                               : formatted("It runs only if {}.", now.text());
            m_trace.block(
                {id, std::string(trimmed(cause + " " + constantToChange(m_trace, id))), !now.holds().value_or(false)});
        }
    }

    SizeTrace& m_trace;
    const Model& m_model;
    std::unordered_set<GraphId> m_walked;
};

} // namespace

void traceSizes(SizeTrace& trace) {
    SizeWalk(trace).walk(trace.model().main());
}

} // namespace graft
