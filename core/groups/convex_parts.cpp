#include "core/groups/flow.h"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>

#include <queue>
#include <set>

namespace graft::grouping {
namespace {

using Edges = std::vector<std::pair<int, int>>;
template <class T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// Numbers the labels from 0 in the order in which they first come.
std::vector<int> numbered(std::span<const int> labels, int& count) {
    std::unordered_map<int, int> numbers;
    std::vector<int> result;
    for (const int label : labels) {
        result.push_back(label < 0 ? count : numbers.try_emplace(label, count).first->second);
        count += result.back() == count ? 1 : 0;
    }
    return result;
}

std::vector<int> componentsOf(const Edges& edges, const std::vector<int>& partOf, int count) {
    Edges between;
    for (const auto& [from, to] : edges)
        between.emplace_back(partOf[from], partOf[to]);
    const boost::compressed_sparse_row_graph<> graph(boost::edges_are_unsorted_multi_pass, between.begin(),
                                                     between.end(), static_cast<std::size_t>(count));
    std::vector<int> components(static_cast<std::size_t>(count));
    boost::strong_components(graph,
                             boost::make_iterator_property_map(components.begin(), get(boost::vertex_index, graph)));
    return components;
}

/// Within each knot of parts, the part with the earliest node gives up all its nodes that are ready, again and again.
std::vector<int> untangled(const Edges& edges, const std::vector<int>& partOf, int count) {
    const std::vector<int> knotOf = componentsOf(edges, partOf, count);
    std::vector<std::vector<int>> users(partOf.size());
    std::vector<int> waiting(partOf.size());
    for (const auto& [from, to] : edges) {
        if (knotOf[partOf[from]] == knotOf[partOf[to]]) {
            users[from].push_back(to);
            ++waiting[to];
        }
    }
    std::vector<std::vector<int>> ready(static_cast<std::size_t>(count));
    for (int node = 0; node < std::ssize(partOf); ++node)
        if (waiting[node] == 0)
            ready[partOf[node]].push_back(node);
    std::vector<int> pieceOf(partOf.size(), -1);
    for (int first = 0; first < std::ssize(partOf); ++first) {
        for (std::vector<int>& pile = ready[partOf[first]];
             !pile.empty() && (pieceOf[first] < 0 || pieceOf[first] == first);) {
            const int node = pile.back();
            pile.pop_back();
            pieceOf[node] = first;
            for (const int user : users[node])
                if (--waiting[user] == 0)
                    ready[partOf[user]].push_back(user);
        }
    }
    return pieceOf;
}

std::vector<int> partsInOrder(const Edges& edges, const std::vector<int>& partOf, int count) {
    std::vector<std::vector<int>> users(static_cast<std::size_t>(count));
    std::vector<int> waiting(users.size());
    for (const auto& [from, to] : edges) {
        if (partOf[from] != partOf[to]) {
            users[partOf[from]].push_back(partOf[to]);
            ++waiting[partOf[to]];
        }
    }
    MinHeap<int> ready;
    for (int part = 0; part < count; ++part)
        if (waiting[part] == 0)
            ready.push(part);
    std::vector<int> order;
    while (!ready.empty()) {
        order.push_back(ready.top());
        ready.pop();
        for (const int user : users[order.back()])
            if (--waiting[user] == 0)
                ready.push(user);
    }
    return order;
}

} // namespace

std::vector<std::vector<int>> convexParts(const Flow& flow, std::span<const int> positions,
                                          std::span<const int> labels) {
    int count = 0;
    std::vector<int> partOf = numbered(labels, count);
    std::vector<int> order = std::views::iota(0, count) | std::ranges::to<std::vector>();
    // Exporters mostly write one scope after another, and then nothing can be tangled.
    if (!std::ranges::is_sorted(partOf)) {
        Edges edges;
        for (int node = 0; node < std::ssize(positions); ++node)
            for (const int feeder : flow.feeders[positions[node]])
                if (const auto found = std::ranges::lower_bound(positions, feeder); *found == feeder)
                    edges.emplace_back(static_cast<int>(found - positions.begin()), node);
        const std::vector<int> pieces = untangled(edges, partOf, std::exchange(count, 0));
        partOf = numbered(pieces, count);
        order = partsInOrder(edges, partOf, count);
    }
    std::vector<std::vector<int>> parts(static_cast<std::size_t>(count));
    for (std::size_t node = 0; node < positions.size(); ++node)
        parts[partOf[node]].push_back(positions[node]);
    return order | std::views::transform([&parts](int part) { return std::move(parts[part]); }) |
           std::ranges::to<std::vector>();
}

} // namespace graft::grouping
