#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/surgery/ceil_pools.h"
#include "core/surgery/rewiring.h"

namespace graft {

void sortGraph(Transaction& transaction, GraphId graph) {
    const Model& model = transaction.model();
    if (model.graph(graph).sorted)
        return;
    const TopologicalOrder order = topologicalOrder(model, graph);
    if (!order.cyclic.empty())
        fail("The nodes cannot be sorted while {} lies on a cycle.", describe(model, order.cyclic.front()));
    transaction.reorder(graph, order.nodes);
}

void dropDeadNodes(Transaction& transaction, std::span<const GraphId> graphs) {
    const Model& model = transaction.model();
    std::vector<NodeId> pending;
    for (const GraphId graph : graphs)
        pending.append_range(model.nodes(graph));
    std::vector<ValueId> released;
    while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (!model.has(id) || std::ranges::any_of(model.node(id).outputs,
                                                  [&model](ValueId output) { return output && model.isUsed(output); }))
            continue;
        if (const Shared<OpDef> op = findOp(model, model.node(id)); op && op->mayHaveEffect())
            continue;
        for (const ValueId value : dependencies(model, id)) {
            released.push_back(value);
            if (model.producer(value))
                pending.push_back(model.producer(value));
        }
        transaction.erase(id);
    }
    dropUnusedConstants(transaction, released);
}

std::size_t dropUnusedWeights(Transaction& transaction, std::span<const GraphId> graphs) {
    const Model& model = transaction.model();
    std::vector<ValueId> unused;
    for (const GraphId graph : graphs)
        for (const ValueId weight : model.graph(graph).initializers)
            // The inputs of a body are matched by position.
            if (!model.isUsed(weight) && (graph == model.main() || !model.isInput(weight)))
                unused.push_back(weight);
    transaction.erase(unused);
    return unused.size();
}

void runPasses(MeasuringRewrite& work, GraphId graph, std::span<const Pass> passes) {
    constexpr int maxRounds = 100;
    Simplifier simplifier(work, graph);
    for (const GraphId id : simplifier.graphs())
        sortGraph(work.transaction, id);
    settleDisputedPools(work.transaction, simplifier.graphs());
    for (int round = 1; round <= maxRounds; ++round) {
        work.progress.report(1 - 1.0 / round);
        const std::size_t revision = work.transaction.revision();
        simplifier.inferAgain();
        for (const Pass pass : passes) {
            const std::size_t before = work.transaction.revision();
            pass(simplifier);
            if (work.transaction.revision() != before)
                dropDeadNodes(work.transaction, simplifier.graphs());
        }
        if (work.transaction.revision() == revision)
            break;
    }
    std::erase_if(simplifier.unfoldable, [&work](NodeId id) { return !work.model.has(id); });
    if (!simplifier.unfoldable.empty())
        work.note("The runtime could not compute {} on constants, such as {}.",
                  counted(simplifier.unfoldable.size(), "node"),
                  describe(work.model, std::ranges::min(simplifier.unfoldable)));
}

} // namespace graft
