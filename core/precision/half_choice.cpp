#include "core/precision/half_choice.h"

#include "core/model/naming.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/precision/float32_needs.h"
#include "core/precision/half_precision.h"
#include "core/run/worker_client.h"
#include "core/trial/divergence.h"

namespace graft {
namespace {

class HalfChooser {
public:
    HalfChooser(Rewrite& work, std::unordered_set<NodeId> kept)
        : m_work(work),
          m_model(work.model),
          m_shapes(work.shapes()),
          m_kept(std::move(kept)),
          m_runner(m_model, m_shapes, m_worker, work.progress) {}

    std::unordered_set<NodeId> choose(const TrialInputs& inputs) {
        const ValueRanges ranges = measure(inputs);
        m_kept.insert_range(nodesNeedingFloat32(m_model, m_shapes, ranges, {m_work.progress.stop}));
        constexpr int mostRounds = 12;
        for (int round = 0; !m_trials.empty(); ++round) {
            m_work.progress.report(0.5 + 0.5 * round / mostRounds);
            const std::vector<NodeId> culprits = culpritsOfCandidate();
            if (culprits.empty())
                break;
            // Twice as many each time, so that a model which needs many does not take as many rounds.
            if (round == mostRounds || !keepNearest(culprits, std::size_t{2} << round))
                fail(
                    "In float16 the outputs differ, most of all through {}, and keeping that in float32 does not help.",
                    describe(m_model, culprits.front()));
        }
        return std::move(m_kept);
    }

private:
    ValueRanges measure(const TrialInputs& inputs) {
        try {
            m_trials = findTrials(m_model, m_shapes, inputs, [this](const ValueData& data) {
                m_results.push_back(m_runner.run(data, modelOutputs(m_model)));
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

    Model candidate() const {
        Model model = m_model;
        Transaction transaction(model);
        Rewrite work{transaction, model, [this]() -> const Shapes& { return m_shapes; }, {m_work.progress.stop}};
        convertToHalf(work, m_kept);
        transaction.commit();
        return model;
    }

    /// The nodes to blame if the model, converted but for the nodes kept so far, gives other outputs. The worst come
    /// first.
    std::vector<NodeId> culpritsOfCandidate() {
        const Model model = candidate();
        const Shapes shapes(model, {}, {m_work.progress.stop});
        TrialRunner runner(model, shapes, m_worker, m_work.progress);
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

    /// Keeps that many more nodes: the culprits, and for those that are kept already, the nearest before them. False if
    /// there are none left.
    bool keepNearest(std::vector<NodeId> culprits, std::size_t count) {
        culprits.resize(std::min(culprits.size(), count));
        std::unordered_set<NodeId> seen(std::from_range, culprits);
        std::size_t added = 0;
        for (std::size_t next = 0; next < culprits.size() && added < count; ++next) {
            if (m_kept.insert(culprits[next]).second) {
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

    Rewrite& m_work;
    const Model m_model;
    const Shapes m_shapes;
    std::unordered_set<NodeId> m_kept;
    WorkerClient m_worker;
    TrialRunner m_runner;
    std::vector<ValueData> m_trials;
    /// What the model gives for each trial.
    std::vector<ValueData> m_results;
};

} // namespace

void convertWhatHalfCanHold(Rewrite& work, std::unordered_set<NodeId> kept, const TrialInputs& inputs) {
    convertToHalf(work, HalfChooser(work, std::move(kept)).choose(inputs));
}

} // namespace graft
