#include "core/precision/half_choice.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/precision/float32_needs.h"
#include "core/precision/half_precision.h"
#include "core/runtime/runtime.h"
#include "core/trial/divergence.h"

namespace graft {
namespace {

class HalfChooser {
public:
    HalfChooser(MeasuringRewrite& work, const std::unordered_set<NodeId>& kept)
        : m_work(work),
          m_model(work.model),
          m_shapes(work.shapes()),
          m_kept{kept, kept},
          m_runner(m_model, m_shapes, *m_runtime, work.progress) {}

    KeptNodes choose(const TrialInputs& inputs) {
        const ValueRanges ranges = measure(inputs);
        m_kept.computing.insert_range(nodesNeedingFloat32(m_model, m_shapes, ranges, {m_work.progress.stop}));
        constexpr int maxRounds = 12;
        for (int round = 0; !m_trials.empty(); ++round) {
            m_work.progress.report(0.5 + 0.5 * round / maxRounds);
            const std::vector<NodeId> culprits = culpritsOfCandidate();
            if (culprits.empty())
                break;
            // Twice as many each time, so that a model which needs many does not take as many rounds.
            if (round == maxRounds || !keepNearest(culprits, std::size_t{2} << round))
                fail(
                    "In float16 the outputs differ, most of all through {}, and keeping that in float32 does not help.",
                    describe(m_model, culprits.front()));
        }
        if (!m_trials.empty() && m_runner.canLoadWhole())
            avoidFaultsOfOptimiser();
        return std::move(m_kept);
    }

private:
    ValueRanges measure(const TrialInputs& inputs) {
        try {
            m_trials = findTrials(m_model, m_shapes, inputs, [this](const ValueData& data) {
                return m_results.emplace_back(m_runner.run(data, modelOutputs(m_model)));
            });
            m_work.note("Measured the ranges on {} of {} inputs.", counted(m_trials.size(), "set"),
                        inputs.fitting(m_model).empty() ? "made-up" : "the given");
            return measureRanges(m_runner, m_trials, m_work.progress.part(0, 0.5));
        } catch (const Cancelled&) {
            throw;
        } catch (const Error& error) {
            m_trials.clear();
            m_work.note("No ranges were measured, since the model does not run. {}", error.what());
            return {};
        }
    }

    Model candidate(const KeptNodes& kept) const {
        Model model = m_model;
        Transaction transaction(model);
        Rewrite work{transaction, model, [this]() -> const Shapes& { return m_shapes; }, {m_work.progress.stop}};
        convertToHalf(work, kept);
        transaction.commit();
        return model;
    }

    /// The nodes to blame if the model, converted but for the nodes kept so far, gives other outputs. The worst come
    /// first.
    std::vector<NodeId> culpritsOfCandidate() {
        const Model model = candidate(m_kept);
        const Shapes shapes(model, {}, {m_work.progress.stop});
        TrialRunner runner(model, shapes, *m_runtime, m_work.progress);
        DivergenceSearch search{.tolerance = ChosenTolerance().between(m_model, m_shapes, model, shapes)};
        for (const auto& [id, old] : std::views::zip(modelOutputs(model), modelOutputs(m_model)))
            search.outputs[id] = old;
        for (const auto& [inputs, expected] : std::views::zip(m_trials, m_results)) {
            NodeId failed;
            try {
                const ValueData got = runner.run(inputs, modelOutputs(model));
                const auto agrees = [&](const auto& output) {
                    return differenceOf(expected.at(output.second), got.at(output.first), search.tolerance).empty();
                };
                if (std::ranges::all_of(search.outputs, agrees))
                    continue;
            } catch (const RunError& error) {
                failed = error.node();
            }
            search.inputsBefore = search.inputsAfter = inputs;
            Divergence divergence = findDivergence(m_runner, runner, search);
            if (!failed && divergence.outputsAgree && !divergence.magnifiers.empty())
                continue;
            if (failed && !divergence.node)
                divergence.worstNodes.insert(divergence.worstNodes.begin(), failed);
            return originalsOf(model, divergence.worstNodes);
        }
        return {};
    }

    /// A Cast that the conversion added stands for the node that feeds it.
    std::vector<NodeId> originalsOf(const Model& converted, std::vector<NodeId> nodes) const {
        for (NodeId& id : nodes)
            if (!m_model.has(id) && converted.has(id))
                id = converted.producer(converted.node(id).input(0));
        std::erase_if(nodes, [this](NodeId id) { return !m_model.has(id); });
        return nodes;
    }

    /// Keeps the node, or if it is kept already, its weights. False if nothing is left of it to keep.
    bool keepMoreOf(NodeId id) {
        if (m_kept.computing.insert(id).second)
            return true;
        for (std::uint32_t slot = 0; slot < m_model.node(id).inputs.size(); ++slot)
            if (isLargeWeight(m_model, {id, slot}))
                return m_kept.withWeights.insert(id).second;
        return false;
    }

    /// Whether the model, converted but for those nodes, runs with the runtime's optimisation on.
    bool runsOptimised(const KeptNodes& kept) {
        const Model model = candidate(kept);
        const Shapes shapes(model, {}, {m_work.progress.stop});
        try {
            TrialRunner(model, shapes, *m_runtime, m_work.progress).runAsSaved(m_trials.front());
            return true;
        } catch (const RunError&) {
            return false;
        }
    }

    /// The runtime's optimiser crashes on some arrangements of float16 nodes, and names none. This looks for the rarest
    /// op that is better left in float32. If there is none, the verification will say that the result does not run.
    void avoidFaultsOfOptimiser() {
        if (runsOptimised(m_kept))
            return;
        std::map<std::string, std::vector<NodeId>> nodesByOp;
        for (const GraphId graph : m_model.graphs())
            for (const NodeId id : m_model.nodes(graph))
                if (!m_kept.computing.contains(id) && !m_model.node(id).is("Constant"))
                    nodesByOp[m_model.node(id).opType()].push_back(id);
        std::vector groups(std::from_range, nodesByOp | std::views::values);
        std::ranges::stable_sort(groups, {}, std::ranges::size);
        for (const std::vector<NodeId>& group : groups) {
            KeptNodes more = m_kept;
            more.computing.insert_range(group);
            if (!runsOptimised(more))
                continue;
            m_kept = std::move(more);
            m_work.note("Each {} stays float32, since ONNX Runtime's optimizer fails on it in float16.",
                        m_model.node(group.front()).opType());
            return;
        }
    }

    /// Keeps that many more nodes: the culprits, and for those that are kept already, the nearest before them. False if
    /// there are none left.
    bool keepNearest(std::vector<NodeId> culprits, std::size_t count) {
        culprits.resize(std::min(culprits.size(), count));
        std::unordered_set<NodeId> seen(std::from_range, culprits);
        std::size_t added = 0;
        for (std::size_t next = 0; next < culprits.size() && added < count; ++next) {
            if (keepMoreOf(culprits[next])) {
                ++added;
                continue;
            }
            for (const ValueId input : dependencies(m_model, culprits[next]))
                if (const NodeId producer = m_model.producer(input);
                    producer && !m_model.node(producer).is("Constant") && seen.insert(producer).second)
                    culprits.push_back(producer);
        }
        return added > 0;
    }

    MeasuringRewrite& m_work;
    const Model m_model;
    const Shapes m_shapes;
    KeptNodes m_kept;
    std::unique_ptr<Runtime> m_runtime = m_work.runtimes();
    TrialRunner m_runner;
    std::vector<ValueData> m_trials;
    /// What the model gives for each trial.
    std::vector<ValueData> m_results;
};

} // namespace

void convertWhatHalfCanHold(MeasuringRewrite& work, const std::unordered_set<NodeId>& kept, const TrialInputs& inputs) {
    convertToHalf(work, HalfChooser(work, kept).choose(inputs));
}

} // namespace graft
