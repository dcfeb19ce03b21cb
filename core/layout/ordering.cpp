// Orders each rank from left to right for few crossings: barycentre sweeps, each followed by swaps of neighbours.

#include "core/layout/layers.h"

namespace graft::layered {
namespace {

class Orderer {
public:
    explicit Orderer(Layers& layers) : m_layers(layers), m_vertices(layers.vertices) {}

    void run(const Progress& progress) {
        // Small graphs can afford to look longer.
        const int sweeps = m_vertices.size() < 20'000 ? 16 : m_vertices.size() < 200'000 ? 6 : 4;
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

    int farEnd(int segment, bool above) const {
        return m_vertices[above ? m_layers.segments[segment].from : m_layers.segments[segment].to].position;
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
        constexpr std::size_t mostPairs = 4096;
        int gain = 0;
        for (const bool above : {true, false}) {
            const std::vector<int>& lefts = above ? left.up : left.down;
            const std::vector<int>& rights = above ? right.up : right.down;
            if (lefts.size() * rights.size() > mostPairs)
                return 0;
            for (const int a : lefts)
                for (const int b : rights)
                    gain += farEnd(a, above) > farEnd(b, above) ? 1 : farEnd(a, above) < farEnd(b, above) ? -1 : 0;
        }
        return gain;
    }

    void swapNeighbours() {
        constexpr int mostPasses = 6;
        for (std::vector<int>& rank : m_layers.ranks) {
            bool improved = true;
            for (int pass = 0; improved && pass < mostPasses; ++pass) {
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
        for (std::size_t rank = 0; rank + 1 < m_layers.ranks.size(); ++rank) {
            const auto width = static_cast<int>(m_layers.ranks[rank + 1].size());
            tree.assign(m_layers.ranks[rank + 1].size() + 1, 0);
            for (const int vertex : m_layers.ranks[rank]) {
                for (const int segment : m_vertices[vertex].down)
                    for (int i = width - 1 - farEnd(segment, false); i > 0; i -= i & -i)
                        count += tree[i];
                for (const int segment : m_vertices[vertex].down)
                    for (int i = width - farEnd(segment, false); i <= width; i += i & -i)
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
