// Orders each rank from left to right for few crossings: barycentre sweeps, each followed by swaps of neighbours.

#include "core/layout/layers.h"

namespace graft::layered {
namespace {

/// Small graphs can afford to look longer.
int sweepsFor(std::size_t vertices) {
    if (vertices < 20'000)
        return 16;
    return vertices < 200'000 ? 6 : 4;
}

class Orderer {
public:
    explicit Orderer(Layers& layers) : m_layers(layers), m_vertices(layers.vertices) {}

    void run(const Progress& progress) {
        const int sweeps = sweepsFor(m_vertices.size());
        std::vector<std::vector<int>> best;
        std::int64_t fewest = INT64_MAX;
        for (const std::vector<int>& rank : m_layers.ranks)
            number(rank);
        for (int round = 0; round < sweeps && fewest > 0; ++round) {
            progress.report(static_cast<double>(round) / sweeps);
            sweep(round % 2 == 0, round % 4 >= 2);
            swapNeighbours();
            if (const std::int64_t count = crossings(); count < fewest) {
                fewest = count;
                best = m_layers.ranks;
            }
        }
        m_layers.ranks = std::move(best);
        for (const std::vector<int>& rank : m_layers.ranks)
            number(rank);
    }

private:
    void number(const std::vector<int>& rank) {
        for (int position = 0; position < std::ssize(rank); ++position)
            m_vertices[rank[position]].position = position;
    }

    /// The ports of a frame share its position, in their order.
    double farEnd(int index, bool above) const {
        const Segment& segment = m_layers.segments[index];
        const Vertex& vertex = m_vertices[above ? segment.from : segment.to];
        return vertex.position + ((above ? segment.fromSlot : segment.toSlot) + 0.5) / slotCount(vertex, above);
    }

    int slotCount(const Vertex& vertex, bool outputs) const {
        if (vertex.isTrunk())
            return 1;
        const LayoutBox& box = m_layers.graph.boxes[vertex.box];
        return std::max(1, static_cast<int>((outputs ? box.outputX : box.inputX).size()));
    }

    void sweep(bool downwards, bool flipTies) {
        std::vector<std::tuple<double, int, int>> keyed;
        for (std::size_t step = 0; step < m_layers.ranks.size(); ++step) {
            std::vector<int>& rank = m_layers.ranks[downwards ? step : m_layers.ranks.size() - 1 - step];
            const auto segmentsOf = [&](int vertex) -> const std::vector<int>& {
                return downwards ? m_vertices[vertex].up : m_vertices[vertex].down;
            };
            keyed.clear();
            for (const int vertex : rank) {
                double sum = 0;
                for (const int segment : segmentsOf(vertex))
                    sum += farEnd(segment, downwards);
                const int position = m_vertices[vertex].position;
                if (!segmentsOf(vertex).empty())
                    keyed.emplace_back(sum / static_cast<double>(segmentsOf(vertex).size()),
                                       flipTies ? -position : position, vertex);
            }
            std::ranges::sort(keyed);
            // A vertex with no neighbour on that side keeps its place.
            auto next = keyed.begin();
            for (int& vertex : rank)
                if (!segmentsOf(vertex).empty())
                    vertex = std::get<2>(*next++);
            number(rank);
        }
    }

    /// The crossings that would go if `left` and `right` changed places, less those that would come.
    int gainOfSwap(const Vertex& left, const Vertex& right) const {
        constexpr std::size_t maxPairs = 4096;
        int gain = 0;
        for (const bool above : {true, false}) {
            const std::vector<int>& lefts = above ? left.up : left.down;
            const std::vector<int>& rights = above ? right.up : right.down;
            if (lefts.size() * rights.size() > maxPairs)
                return 0;
            for (const int a : lefts) {
                for (const int b : rights) {
                    if (farEnd(a, above) > farEnd(b, above))
                        ++gain;
                    else if (farEnd(a, above) < farEnd(b, above))
                        --gain;
                }
            }
        }
        return gain;
    }

    void swapNeighbours() {
        constexpr int maxPasses = 6;
        for (std::vector<int>& rank : m_layers.ranks) {
            bool improved = true;
            for (int pass = 0; improved && pass < maxPasses; ++pass) {
                improved = false;
                for (std::size_t i = 1; i < rank.size(); ++i) {
                    if (gainOfSwap(m_vertices[rank[i - 1]], m_vertices[rank[i]]) <= 0)
                        continue;
                    std::swap(m_vertices[rank[i - 1]].position, m_vertices[rank[i]].position);
                    std::swap(rank[i - 1], rank[i]);
                    improved = true;
                }
            }
        }
    }

    /// Counts inversions between each pair of ranks with a Fenwick tree.
    std::int64_t crossings() const {
        std::int64_t count = 0;
        std::vector<int> tree;
        std::vector<int> firstSlots;
        std::vector<std::pair<double, int>> ends;
        for (std::size_t rank = 0; rank + 1 < m_layers.ranks.size(); ++rank) {
            int width = 0;
            firstSlots.clear();
            for (const int vertex : m_layers.ranks[rank + 1])
                firstSlots.push_back(std::exchange(width, width + slotCount(m_vertices[vertex], false)));
            ends.clear();
            for (const int vertex : m_layers.ranks[rank])
                for (const int index : m_vertices[vertex].down)
                    ends.emplace_back(farEnd(index, true),
                                      firstSlots[m_vertices[m_layers.segments[index].to].position] +
                                          m_layers.segments[index].toSlot);
            std::ranges::sort(ends);
            tree.assign(static_cast<std::size_t>(width) + 1, 0);
            for (const auto& [from, to] : ends) {
                for (int i = width - 1 - to; i > 0; i -= i & -i)
                    count += tree[i];
                for (int i = width - to; i <= width; i += i & -i)
                    ++tree[i];
            }
        }
        return count;
    }

    Layers& m_layers;
    std::vector<Vertex>& m_vertices;
};

} // namespace

void orderRanks(Layers& layers, const Progress& progress) {
    Orderer(layers).run(progress);
}

} // namespace graft::layered
