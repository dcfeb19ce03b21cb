#include "core/run/run_session.h"

#include "core/model/naming.h"
#include "core/model/topology.h"

#include <unordered_set>

namespace graft {
namespace {

std::vector<NodeId> neededNodes(const Model& model, std::vector<ValueId> pending) {
    std::unordered_set<NodeId> needed;
    while (!pending.empty()) {
        const NodeId producer = model.producer(pending.back());
        pending.pop_back();
        if (producer && !model.node(producer).is("Constant") && needed.insert(producer).second)
            pending.append_range(dependencies(model, producer));
    }
    TopologicalOrder order = topologicalOrder(model, model.main());
    for (const NodeId id : order.cyclic)
        if (needed.contains(id))
            throw RunError(formatted("The model cannot run: {} lies on a cycle.", describe(model, id)), id);
    std::erase_if(order.nodes, [&needed](NodeId id) { return !needed.contains(id); });
    return std::move(order.nodes);
}

} // namespace

std::vector<ValueId> modelOutputs(const Model& model) {
    std::vector<ValueId> outputs;
    for (const Port& port : model.graph(model.main()).outputs)
        outputs.push_back(port.value);
    return outputs;
}

std::vector<ValueId> computedValues(const Model& model) {
    std::vector<ValueId> values;
    for (const NodeId id : model.nodes(model.main()))
        values.append_range(model.node(id).outputs);
    std::erase(values, ValueId{});
    return values;
}

RunSession::RunSession(const Model& model, const Shapes& shapes, WorkerClient& worker, ValueData inputs,
                       std::vector<ValueId> wanted)
    : m_model(model),
      m_worker(worker),
      m_copier(model, shapes, worker.scratch()),
      m_values(std::move(inputs)),
      m_wanted(std::move(wanted)),
      m_plan(neededNodes(model, m_wanted)) {
    if (m_wanted.empty())
        fail("The model has no outputs, so there is nothing to run.");
    for (std::size_t step = 0; step < m_plan.size(); ++step)
        for (const ValueId id : dependencies(model, m_plan[step]))
            m_neededUntil.edit(id) = step + 1;
    for (const ValueId id : m_wanted)
        m_neededUntil.edit(id) = SIZE_MAX;
}

void RunSession::compute(std::span<const NodeId> nodes, std::vector<ValueId> fetch, bool prepack, bool optimise,
                         const Progress& progress) {
    std::unordered_set<ValueId> seen;
    std::erase_if(fetch, [&](ValueId id) { return !id || m_values.contains(id) || !seen.insert(id).second; });
    if (fetch.empty())
        return;
    RunRequest request = m_copier.request(nodes, m_values, fetch);
    request.prepack = prepack;
    request.optimise = optimise;
    try {
        std::vector<Datum> results = m_worker.run(request, progress);
        // The runtime reads weights by path, so a file that changed meanwhile may have given it other ones.
        m_copier.requireWeightsUnchanged();
        for (std::size_t i = 0; i < fetch.size(); ++i)
            m_values[fetch[i]] = std::move(results[i]);
    } catch (const WorkerError& error) {
        NodeId node = m_copier.nodeIn(error.what());
        if (!node && nodes.size() == 1)
            node = nodes.front();
        const std::string where =
            node ? formatted("The run failed at {}.", describe(m_model, node)) : "The run failed.";
        const std::string cause = m_copier.translate(error.what());
        throw RunError(where + " " + cause + (cause.ends_with('.') ? "" : "."), node,
                       std::string_view(error.what()).contains("while running"));
    }
}

void RunSession::runAll(const Progress& progress, bool optimise) {
    compute(std::span(m_plan).subspan(m_done), m_wanted, true, optimise, progress);
    m_done = m_plan.size();
}

NodeId RunSession::step(const Progress& progress) {
    const NodeId node = m_plan.at(m_done);
    compute({&node, 1}, m_model.node(node).outputs, false, false, progress);
    // Wanted constants have no step of their own.
    if (++m_done == m_plan.size())
        runAll(progress);
    return node;
}

void RunSession::releaseUnneeded() {
    const NodeId node = m_plan.at(m_done - 1);
    std::vector<ValueId> touched = dependencies(m_model, node);
    touched.append_range(m_model.node(node).outputs);
    for (const ValueId id : touched)
        if (m_neededUntil[id] <= m_done)
            m_values.erase(id);
}

} // namespace graft
