#include "core/infer/requirements.h"

#include "core/formula/solving.h"
#include "core/infer/fact.h"
#include "core/model/topology.h"

#include <unordered_set>

namespace graft {
namespace {

class Collector {
public:
    explicit Collector(const Model& model) : m_model(model) {}

    void visitGraph(GraphId graph, const Frame& frame, NodeId caller) {
        for (const NodeId id : m_model.nodes(graph))
            visit(id, frame.results[id].get(), frame, caller ? caller : id);
    }

    void visit(NodeId id, const NodeResult* result, const Frame& frame, NodeId blamed) {
        if (!result || !m_seenResults.insert(result).second)
            return;
        for (const auto& [condition, side] : result->conditions)
            if (m_seenConditions.insert(condition.text()).second)
                for (const Condition& part : simplified(condition))
                    add(part, blamed);
        if (result->call && m_seenFrames.insert(result->call.get()).second)
            visitGraph(calledFunction(m_model, m_model.node(id)), *result->call, blamed);
        for (const GraphId body : m_model.node(id).bodies)
            if (result->untaken && result->untaken != body)
                visitGraph(body, frame, blamed == id ? NodeId{} : blamed);
    }

    std::vector<Requirement> finish() {
        std::vector<Requirement> all;
        for (auto& [symbol, group] : m_bySymbol) {
            const auto conditions =
                group | std::views::transform([](const Requirement& one) { return one.conditions.front(); }) |
                std::ranges::to<std::vector>();
            const std::optional<std::vector<Solution>> solutions = solveFor(symbol, conditions);
            if (!solutions)
                m_others.append_range(group);
            for (const Solution& solution : solutions.value_or(std::vector<Solution>())) {
                // The first node that refuses a size which the solution leaves out.
                const auto blamed = std::ranges::find_if(
                    group, [&](const Requirement& one) { return one.isBrokenBy({{symbol, solution.counterexample}}); });
                all.push_back({solution.text, false, (blamed == group.end() ? group.front() : *blamed).node, conditions,
                               solution.onlySize});
            }
        }
        for (const Requirement& solved : all)
            if (solved.onlySize)
                std::erase_if(m_others,
                              [&solved](const Requirement& other) { return other.symbols() == solved.symbols(); });
        constexpr std::size_t maxCompared = 200;
        m_others.resize(std::min(m_others.size(), maxCompared));
        for (const Requirement& one : m_others)
            if (std::ranges::none_of(m_others, [&one](const Requirement& other) {
                    return &other != &one && (one.assumed || !other.assumed) &&
                           implies(other.conditions.front(), one.conditions.front());
                }))
                all.push_back(one);
        std::ranges::stable_sort(all, {}, &Requirement::assumed);
        return all;
    }

private:
    void add(const Condition& condition, NodeId node) {
        const Requirement requirement{condition.text(), condition.assumed, node, {condition}};
        if (!m_seenParts.insert(requirement.text).second)
            return;
        const std::vector<std::string> symbols = condition.symbols();
        const bool isPlainLimit = condition.kind == Condition::Kind::AtMost && condition.right.number();
        (symbols.size() == 1 && !condition.assumed && !isPlainLimit ? m_bySymbol[symbols.front()] : m_others)
            .push_back(requirement);
    }

    const Model& m_model;
    std::unordered_set<const NodeResult*> m_seenResults;
    std::unordered_set<const Frame*> m_seenFrames;
    std::unordered_set<std::string> m_seenConditions;
    std::unordered_set<std::string> m_seenParts;
    std::map<std::string, std::vector<Requirement>> m_bySymbol;
    std::vector<Requirement> m_others;
};

} // namespace

std::vector<std::string> Requirement::symbols() const {
    return conditions.front().symbols();
}

bool Requirement::isBrokenBy(const DimValues& dims) const {
    return std::ranges::any_of(conditions, [&dims](const Condition& condition) {
        return condition.holdsAt([&dims](const std::string& name) {
            return dims.contains(name) ? std::optional(dims.at(name)) : std::nullopt;
        }) == false;
    });
}

std::vector<Requirement> findRequirements(const Model& model, const Shapes& shapes) {
    Collector collector(model);
    collector.visitGraph(model.main(), shapes.mainFrame(), {});
    return collector.finish();
}

std::vector<Requirement> requirementsOf(const Model& model, const Shapes& shapes, NodeId id) {
    Collector collector(model);
    collector.visit(id, shapes.result(id), shapes.mainFrame(), id);
    return collector.finish();
}

} // namespace graft
