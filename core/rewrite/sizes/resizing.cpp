#include "core/rewrite/sizes/resizing.h"

#include "core/base/text.h"
#include "core/infer/dim_formulas.h"
#include "core/infer/requirements.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/ports.h"
#include "core/rewrite/sizes/size_rules.h"
#include "core/surgery/ceil_pools.h"
#include "core/surgery/rewiring.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// A size that is declared by a name may still have been hard-coded.
std::optional<std::int64_t> fixedSize(const Formula& size, std::span<const Requirement> requirements) {
    for (const Requirement& requirement : requirements)
        if (requirement.onlySize && !size.number() && requirement.symbols() == size.symbols())
            return size.valueAt([&requirement](const std::string&) { return requirement.onlySize; });
    return size.number();
}

void declareShape(Transaction& transaction, ValueId input, const onnx::TensorShapeProto& shape) {
    declareInput(transaction, input,
                 [&shape](onnx::TypeProto& type) { *type.mutable_tensor_type()->mutable_shape() = shape; });
}

Formulas inferredDims(const Shapes& shapes, ValueId id) {
    return shapeOf(shapes.type(id)) ? readDims(*shapeOf(shapes.type(id))) : Formulas();
}

/// A copy of the model with a probe in place of each size that changes.
struct ProbedModel {
    Model model;
    Probes probes;
};

/// Sizes that were equal and become equal share a probe, unless they are of one input. A size that gets a name which
/// other inputs have already takes them along, since they were given it for the same size.
ProbedModel plantProbes(const Model& model, const Shapes& shapes, const Resizing& resizing) {
    const std::vector<Requirement> requirements = findRequirements(model, shapes);
    ProbedModel probed{model};
    std::map<std::tuple<std::int64_t, std::string, int>, std::string> names;
    std::map<std::string, std::string> probeOfName;
    std::map<ValueId, onnx::TensorShapeProto> planted;
    for (const auto& [id, shape] : resizing.shapes) {
        const Formulas old = inferredDims(shapes, id);
        const Formulas sizes = readDims(*shape);
        planted[id] = *shape;
        std::map<std::pair<std::int64_t, std::string>, int> earlier;
        for (std::size_t axis = 0; axis < sizes.size() && sizes.size() == old.size(); ++axis) {
            const std::int64_t size = fixedSize(old[axis], requirements).value_or(0);
            if (size <= 0 || sizes[axis].is(size))
                continue;
            const std::string text = sizes[axis].text();
            const std::string name =
                names.try_emplace({size, text, earlier[{size, text}]++}, formatted("graft_size{}", names.size()))
                    .first->second;
            planted[id].mutable_dim(static_cast<int>(axis))->set_dim_param(name);
            Probe& probe = probed.probes[name];
            probe = {size, sizes[axis].number() ? sizes[axis] : Formula::symbol(name),
                     probe.isBatch || resizing.isBatch || (axis == 0 && size == 1)};
            if (!sizes[axis].number() && !text.empty())
                probeOfName.try_emplace(text, name);
        }
    }
    Transaction transaction(probed.model);
    for (const ValueId id : requiredInputs(model)) {
        if (!planted.contains(id) && (probeOfName.empty() || !shapeOf(shapes.type(id))))
            continue;
        onnx::TensorShapeProto shape = planted.contains(id) ? planted.at(id) : *shapeOf(shapes.type(id));
        for (int axis = 0; axis < shape.dim_size(); ++axis) {
            const auto probe = probeOfName.find(shape.dim(axis).dim_param());
            if (probe == probeOfName.end())
                continue;
            shape.mutable_dim(axis)->set_dim_param(probe->second);
            Probe& shared = probed.probes.at(probe->second);
            shared.isBatch = shared.isBatch || (axis == 0 && shared.oldSize == 1);
        }
        declareShape(transaction, id, shape);
    }
    transaction.commit();
    return probed;
}

/// Finds the reading of the model with which all of it takes the new sizes.
class ReadingSearch {
public:
    ReadingSearch(const ProbedModel& probed, const Progress& progress) : m_probed(probed), m_progress(progress) {}

    /// The trace that came farthest. It is blocked too if another reading, with other results, would also do.
    std::unique_ptr<SizeTrace> find() {
        std::unique_ptr<SizeTrace> best = traced(m_decisions);
        while (best->obstacle() && improve(best))
            m_progress.check();
        for (const SizeChoice& choice : std::vector(best->choices()))
            if (!best->obstacle() && !choice.doubt.empty())
                settle(choice, best);
        return best;
    }

private:
    std::unique_ptr<SizeTrace> traced(const Decisions& decisions) {
        ++m_traces;
        auto trace = std::make_unique<SizeTrace>(m_probed.model, m_probed.probes, decisions, m_progress);
        traceSizes(*trace);
        return trace;
    }

    Decisions with(const SizeChoice& choice, std::size_t option) const {
        Decisions decisions = m_decisions;
        decisions[choice.key] = option;
        return decisions;
    }

    /// Tries the other options of the latest choices before the obstacle, and takes the first that gets past it.
    bool improve(std::unique_ptr<SizeTrace>& best) {
        constexpr std::size_t maxChoicesBack = 6;
        constexpr int maxTraces = 64;
        const auto before = std::span(best->choices()).first(best->choicesPassed());
        for (const SizeChoice& choice : before | std::views::reverse | std::views::take(maxChoicesBack)) {
            for (std::size_t option = 0; option < choice.options && m_traces < maxTraces; ++option) {
                if (option == m_decisions[choice.key])
                    continue;
                std::unique_ptr<SizeTrace> other = traced(with(choice, option));
                if (other->obstacle() && other->nodesPassed() <= best->nodesPassed())
                    continue;
                m_decisions[choice.key] = option;
                best = std::move(other);
                return true;
            }
        }
        return false;
    }

    /// Takes the option that the model speaks for, or blocks the trace if it speaks for none of those that fit.
    void settle(const SizeChoice& choice, std::unique_ptr<SizeTrace>& best) {
        bool isTied = false;
        for (std::size_t option = 0, taken = m_decisions[choice.key]; option < choice.options; ++option) {
            if (option == taken)
                continue;
            std::unique_ptr<SizeTrace> other = traced(with(choice, option));
            if (other->obstacle() || other->openFirstAxes < best->openFirstAxes)
                continue;
            isTied = other->openFirstAxes == best->openFirstAxes;
            if (isTied)
                continue;
            m_decisions[choice.key] = option;
            best = std::move(other);
        }
        if (isTied || choice.oddOptions.contains(m_decisions[choice.key]))
            best->block({choice.node, choice.doubt});
    }

    const ProbedModel& m_probed;
    const Progress& m_progress;
    Decisions m_decisions;
    int m_traces = 0;
};

/// Whether the node depends on an input that still has one of the old sizes, and so may get the new one next.
bool awaitsAnotherInput(const SizeTrace& trace, NodeId id, const Resizing& resizing) {
    const Model& model = trace.model();
    const auto isOldSize = [&trace](const Formula& size) {
        return std::ranges::any_of(trace.probes() | std::views::values,
                                   [&size](const Probe& probe) { return size.is(probe.oldSize); });
    };
    std::unordered_set<ValueId> seen;
    for (std::vector<ValueId> pending = dependencies(model, id); !pending.empty();) {
        const ValueId value = pending.back();
        pending.pop_back();
        if (!seen.insert(value).second)
            continue;
        if (model.producer(value))
            pending.append_range(dependencies(model, model.producer(value)));
        else if (model.isInput(value) && !model.value(value).isWeight() && !trace.hasProbe(value) &&
                 !std::ranges::contains(resizing.shapes | std::views::keys, value) &&
                 (trace.probes().empty() || std::ranges::any_of(trace.dimsOf(value), isOldSize)))
            return true;
    }
    return false;
}

std::optional<Obstacle> findObstacle(Rewrite& work, const Model& before) {
    const Model& model = work.model;
    const Shapes shapes(model, {}, work.progress);
    // Functions come first, since a call only repeats what is wrong inside.
    std::vector<GraphId> graphs = model.graphs();
    std::ranges::stable_partition(graphs, [&model](GraphId id) { return outermostGraph(model, id) != model.main(); });
    std::erase_if(graphs, [&](GraphId id) { return shapes.neverRuns(model, id); });
    for (const GraphId graph : graphs)
        for (const NodeId id : model.nodes(graph))
            if (!shapes.fault(id).empty() && work.shapes().fault(id).empty())
                return Obstacle{id, std::string(shapes.fault(id)), true};
    const std::vector<Requirement> old = findRequirements(before, work.shapes());
    for (const Requirement& requirement : findRequirements(model, shapes))
        if (requirement.onlySize && !requirement.assumed &&
            !std::ranges::contains(old, requirement.text, &Requirement::text))
            return Obstacle{requirement.node, formatted("It runs only if {}.", requirement.text), true};
    return std::nullopt;
}

void makeMends(Rewrite& work, const SizeTrace& trace, const Model& before) {
    std::vector<ValueId> replaced;
    std::set<NodeId> mended;
    for (const SizeFix& fix : trace.fixes())
        if (mended.insert(fix.node).second)
            replaced.append_range(before.node(fix.node).inputs);
    trace.fixOriginal(work.transaction);
    dropUnusedUpstream(work.transaction, replaced);
    if (!mended.empty())
        work.note("Mended {}{} {}.", counted(mended.size(), "hard-coded size"),
                  mended.size() > 1 ? ", the first at" : " at", describe(before, trace.fixes().front().node));
}

} // namespace

std::optional<Obstacle> resizeInputs(Rewrite& work, const Resizing& resizing) {
    const Model before = work.model;
    const ProbedModel probed = plantProbes(before, work.shapes(), resizing);
    for (const auto& [id, shape] : resizing.shapes)
        declareShape(work.transaction, id, *shape);
    if (probed.probes.empty() && !resizing.mayAwait) {
        settleDisputedPools(work.transaction, work.model.graphs());
        return findObstacle(work, before);
    }

    const std::unique_ptr<SizeTrace> trace = ReadingSearch(probed, work.progress).find();
    const auto awaits = [&](const std::optional<Obstacle>& obstacle) {
        return obstacle && obstacle->isConflict && resizing.mayAwait && before.has(obstacle->node) &&
               awaitsAnotherInput(*trace, obstacle->node, resizing);
    };
    std::optional<Obstacle> obstacle = trace->obstacle();
    // The command that gives the last input its name finds all the others by that, and mends with full knowledge.
    const auto isNamed = [](const Probe& probe) { return !probe.newSize.number(); };
    if (!awaits(obstacle) || !std::ranges::all_of(probed.probes | std::views::values, isNamed))
        makeMends(work, *trace, before);
    if (!resizing.isBatch)
        settleDisputedPools(work.transaction, work.model.graphs());
    if (!obstacle)
        obstacle = findObstacle(work, before);
    if (!awaits(obstacle) || !obstacle)
        return obstacle;
    work.note("{} cannot take the new size until another input has it too. {}", describe(before, obstacle->node),
              obstacle->cause);
    return std::nullopt;
}

std::optional<std::size_t> nodesTakingShapes(const Rewrite& work, const Resizing& resizing) {
    const ProbedModel probed = plantProbes(work.model, work.shapes(), resizing);
    const std::unique_ptr<SizeTrace> trace = ReadingSearch(probed, work.progress).find();
    return trace->obstacle() ? std::optional(trace->nodesPassed()) : std::nullopt;
}

} // namespace graft
