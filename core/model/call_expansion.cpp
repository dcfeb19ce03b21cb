#include "core/model/call_expansion.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/topology.h"

#include <unordered_map>

namespace graft {
namespace {

std::uint64_t cappedSum(std::uint64_t a, std::uint64_t b) {
    return std::min(a + b, CallExpansion::maxCounted);
}

/// A depth-first search with its own stack, since a chain of calls may be as long as the model.
class ExpansionCounter {
public:
    explicit ExpansionCounter(const Model& model) : m_model(model) {}

    CallExpansion count(std::span<const NodeId> nodes) {
        enter({}, nodes);
        while (m_path.size() > 1 || !m_path.back().uncounted.empty()) {
            Visit& top = m_path.back();
            if (top.uncounted.empty()) {
                leave();
                continue;
            }
            const GraphId inner = top.uncounted.back();
            top.uncounted.pop_back();
            const auto [known, isNew] = m_counts.try_emplace(inner);
            if (isNew)
                enter(inner, m_model.nodes(inner));
            else if (const std::optional<std::uint64_t> counted = known->second)
                top.nodes = cappedSum(top.nodes, *counted);
            else
                m_recursive = outermostGraph(m_model, inner);
        }
        const std::uint64_t total = m_path.back().nodes;
        m_path.clear();
        return {total, m_recursive};
    }

private:
    struct Visit {
        GraphId graph;
        std::uint64_t nodes = 0;
        std::vector<GraphId> uncounted;
    };

    void enter(GraphId graph, std::span<const NodeId> nodes) {
        Visit& visit = m_path.emplace_back(graph, nodes.size());
        for (const NodeId id : nodes) {
            visit.uncounted.append_range(m_model.node(id).bodies);
            if (const GraphId function = calledFunction(m_model, m_model.node(id)))
                visit.uncounted.push_back(function);
        }
    }

    void leave() {
        const std::uint64_t nodes = m_path.back().nodes;
        m_counts[m_path.back().graph] = nodes;
        m_path.pop_back();
        m_path.back().nodes = cappedSum(m_path.back().nodes, nodes);
    }

    const Model& m_model;
    std::vector<Visit> m_path;
    /// A graph on the path has no count yet.
    std::unordered_map<GraphId, std::optional<std::uint64_t>> m_counts;
    GraphId m_recursive;
};

} // namespace

CallExpansion expansionOf(const Model& model, std::span<const NodeId> nodes) {
    return ExpansionCounter(model).count(nodes);
}

std::uint64_t expandedNodeCount(const Model& model) {
    if (model.root().functions.empty())
        return model.nodeCount();
    return std::max<std::uint64_t>(model.nodeCount(), expansionOf(model, model.nodes(model.main())).nodes);
}

std::string expansionRefusal(const Model& model, std::span<const NodeId> nodes, std::uint64_t most) {
    if (model.root().functions.empty())
        return {};
    ExpansionCounter counter(model);
    const std::uint64_t total = counter.count(nodes).nodes;
    if (total <= most)
        return {};
    const NodeId largest = std::ranges::max(nodes, {}, [&counter](NodeId id) { return counter.count({&id, 1}).nodes; });
    return formatted("The calls of local functions expand to {}{}, and Graft's limit for this is {}. The largest share "
                     "comes from {}.",
                     total == CallExpansion::maxCounted ? "more than " : "", counted(total, "node"),
                     counted(most, "node"), describe(model, largest));
}

void requireBoundedCalls(const Model& model, std::span<const NodeId> nodes, std::uint64_t most) {
    if (const std::string refusal = expansionRefusal(model, nodes, most); !refusal.empty())
        throw Error(refusal);
}

} // namespace graft
