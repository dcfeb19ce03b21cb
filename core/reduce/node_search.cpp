#include "core/reduce/node_search.h"

#include "core/runtime/run_session.h"

#include <numeric>

namespace graft {
namespace {

class NodeSearch {
public:
    NodeSearch(std::vector<NodeId> nodes, const ShowsFault& showsFault)
        : m_nodes(std::move(nodes)), m_showsFault(showsFault) {}

    /// Keeps them if they are fewer and show the fault.
    bool tryOnly(std::vector<NodeId> nodes) {
        if (nodes.empty() || nodes.size() >= m_nodes.size() || !m_tried.insert(nodes).second || !m_showsFault(nodes))
            return false;
        m_nodes = std::move(nodes);
        return true;
    }

    void keepShortest(bool isStart) {
        std::size_t tooFew = 0;
        while (tooFew + 1 < m_nodes.size()) {
            const std::size_t count = std::midpoint(tooFew, m_nodes.size());
            const std::span<const NodeId> all = m_nodes;
            if (!tryOnly({std::from_range, isStart ? all.first(count) : all.last(count)}))
                tooFew = count;
        }
    }

    void keepWhatLastNeeds(const Model& model) {
        std::vector<ValueId> outputs = model.node(m_nodes.back()).outputs;
        std::erase(outputs, ValueId{});
        if (!tryOnly({m_nodes.back()}))
            tryOnly(neededNodes(model, outputs));
    }

    void dropChunks() {
        for (std::size_t chunk = m_nodes.size() / 2; chunk > 0;) {
            const std::size_t before = m_nodes.size();
            for (std::size_t start = 0; start < m_nodes.size();) {
                std::vector<NodeId> rest(std::from_range, m_nodes | std::views::take(start));
                rest.append_range(m_nodes | std::views::drop(start + chunk));
                if (!tryOnly(std::move(rest)))
                    start += chunk;
            }
            if (chunk > 1 || m_nodes.size() == before)
                chunk /= 2;
        }
    }

private:
    std::vector<NodeId> m_nodes;
    const ShowsFault& m_showsFault;
    std::set<std::vector<NodeId>> m_tried;
};

} // namespace

void searchNodes(const Model& model, std::vector<NodeId> nodes, NodeId suspect, const ShowsFault& showsFault) {
    if (nodes.empty())
        return;
    NodeSearch search(std::move(nodes), showsFault);
    if (suspect && search.tryOnly({suspect}))
        return;
    search.keepShortest(true);
    search.keepWhatLastNeeds(model);
    search.keepShortest(false);
    search.dropChunks();
}

} // namespace graft
