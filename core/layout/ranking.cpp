// Gives each box its rank, and each net one trunk through the ranks that it passes.

#include "core/layout/layers.h"

#include <numeric>

namespace graft::layered {
namespace {

struct Link {
    int box = 0;
    int net = 0;
};

class Ranker {
public:
    explicit Ranker(Layers& layers)
        : m_layers(layers),
          m_graph(layers.graph),
          m_before(m_graph.boxes.size()),
          m_after(m_graph.boxes.size()),
          m_rank(m_graph.boxes.size(), 0) {}

    void run() {
        sortAndBreakCycles();
        for (const int box : m_order)
            m_rank[box] = earliest(box);
        pullDown();
        pullUp();
        pinBorders();
        findSpine();
        addVertices();
    }

private:
    void sortAndBreakCycles() {
        std::vector<int> waiting(m_graph.boxes.size(), 0);
        for (int net = 0; net < std::ssize(m_graph.nets); ++net) {
            for (const PortRef& sink : m_graph.nets[net].sinks) {
                m_after[m_graph.nets[net].source.box].push_back({sink.box, net});
                ++waiting[sink.box];
            }
        }
        std::vector<int> place(m_graph.boxes.size(), -1);
        const auto take = [&](int box) {
            place[box] = static_cast<int>(m_order.size());
            m_order.push_back(box);
        };
        for (int box = 0; box < std::ssize(waiting); ++box)
            if (waiting[box] == 0)
                take(box);
        int firstUntaken = 0;
        for (std::size_t next = 0; next < waiting.size(); ++next) {
            if (next == m_order.size()) {
                while (place[firstUntaken] >= 0)
                    ++firstUntaken;
                take(firstUntaken);
            }
            const int box = m_order[next];
            std::erase_if(m_after[box],
                          [&](const Link& link) { return place[link.box] >= 0 && place[link.box] <= place[box]; });
            for (const Link& link : m_after[box]) {
                m_before[link.box].push_back({box, link.net});
                if (--waiting[link.box] == 0 && place[link.box] < 0)
                    take(link.box);
            }
        }
    }

    int earliest(int box) const {
        int rank = 0;
        for (const Link& link : m_before[box])
            rank = std::max(rank, m_rank[link.box] + 1);
        return rank;
    }

    /// Inputs and side chains sink to just above their users. Outputs follow their makers and hold nothing back.
    void pullDown() {
        for (const int box : std::views::reverse(m_order)) {
            int latest = INT32_MAX;
            int latestForEnds = INT32_MAX;
            for (const Link& link : m_after[box]) {
                int& bound = m_after[link.box].empty() ? latestForEnds : latest;
                bound = std::min(bound, m_rank[link.box] - 1);
            }
            if (!m_after[box].empty())
                m_rank[box] = latest != INT32_MAX ? latest : latestForEnds;
        }
    }

    /// How many ranks of trunk the net would lose if `box` rose to `rank`.
    int trunkSaved(int net, int box, int rank) const {
        constexpr std::size_t widestChecked = 16;
        if (m_graph.nets[net].sinks.size() > widestChecked)
            return 0;
        for (const PortRef& sink : m_graph.nets[net].sinks)
            if (sink.box != box)
                rank = std::max(rank, m_rank[sink.box]);
        return std::max(0, m_rank[box] - rank);
    }

    /// A box rises again where that shortens more trunks than it lengthens. In a compact picture all data rises, so
    /// that parallel branches start side by side.
    void pullUp() {
        for (const int box : m_order) {
            const int rank = earliest(box);
            int saved = 0;
            for (const Link& link : m_before[box])
                saved += trunkSaved(link.net, box, rank);
            const bool startsEarly = m_graph.isCompact && m_graph.boxes[box].isData && !m_before[box].empty();
            if (startsEarly || m_after[box].empty() || saved > (m_rank[box] - rank) * m_graph.boxes[box].outputs)
                m_rank[box] = rank;
        }
    }

    /// A frame's pins get the first and the last rank to themselves.
    void pinBorders() {
        int first = INT32_MAX;
        int last = 0;
        for (const int box : m_order) {
            if (!m_graph.boxes[box].isPin() && (!m_before[box].empty() || !m_after[box].empty())) {
                first = std::min(first, m_rank[box]);
                last = std::max(last, m_rank[box]);
            }
        }
        first = std::min(first, last);
        const int start = std::ranges::contains(m_graph.boxes, LayoutBox::Role::TopPin, &LayoutBox::role) ? 1 : 0;
        for (const int box : m_order) {
            const LayoutBox::Role role = m_graph.boxes[box].role;
            if (role == LayoutBox::Role::BottomPin)
                m_rank[box] = last + 1;
            m_rank[box] = role == LayoutBox::Role::TopPin ? 0 : m_rank[box] - first + start;
        }
    }

    /// What a box adds to a path. One from pin to pin goes on outside the frame.
    std::int64_t worthOf(int box) const {
        const LayoutBox& shape = m_graph.boxes[box];
        constexpr std::int64_t worthOfPin = 400;
        constexpr std::int64_t worthOfBox = 100;
        if (shape.isPin())
            return worthOfPin;
        return worthOfBox + static_cast<std::int64_t>(shape.role == LayoutBox::Role::Frame ? shape.height : 0);
    }

    void findSpine() {
        std::vector<std::int64_t> length(m_rank.size(), 0);
        std::vector<Link> via(m_rank.size(), {-1, -1});
        for (const int box : m_order) {
            for (const Link& link : m_before[box]) {
                const std::int64_t through =
                    (m_graph.boxes[link.box].isData ? length[link.box] : std::min<std::int64_t>(length[link.box], 50)) +
                    (m_graph.boxes[link.box].isData && m_graph.boxes[box].isData ? worthOf(link.box) + worthOf(box)
                                                                                 : 1);
                if (through > length[box])
                    std::tie(length[box], via[box]) = std::pair(through, link);
            }
        }
        m_spineSink.assign(m_graph.nets.size(), -1);
        if (length.empty())
            return;
        for (auto box = static_cast<int>(std::ranges::max_element(length) - length.begin()); via[box].box >= 0;
             box = via[box].box)
            m_spineSink[via[box].net] = box;
    }

    int trunkLength(int net) const {
        const int top = m_rank[m_graph.nets[net].source.box];
        int bottom = top + 1;
        for (const PortRef& sink : m_graph.nets[net].sinks)
            bottom = std::max(bottom, m_rank[sink.box]);
        return bottom - top - 1;
    }

    /// Thousands of tensors that all live long would take quadratic room, so past a budget the longest become stubs.
    void chooseStubs() {
        std::vector<std::pair<int, int>> byLength;
        byLength.reserve(m_graph.nets.size());
        for (int net = 0; net < std::ssize(m_graph.nets); ++net)
            byLength.emplace_back(trunkLength(net), net);
        std::ranges::sort(byLength);
        std::int64_t budget = 200'000 + 16 * std::ssize(m_graph.boxes);
        for (const auto& [length, net] : byLength)
            m_layers.layout.routes[net].isStub = (budget -= length) < 0;
    }

    void addVertices() {
        for (int box = 0; box < std::ssize(m_rank); ++box)
            m_layers.vertices.push_back({.box = box, .rank = m_rank[box]});
        chooseStubs();
        for (int net = 0; net < std::ssize(m_graph.nets); ++net) {
            m_layers.layout.routes[net].branches.resize(m_graph.nets[net].sinks.size());
            if (!m_layers.layout.routes[net].isStub)
                addTrunk(net);
        }
        for (int vertex = 0; vertex < std::ssize(m_layers.vertices); ++vertex) {
            if (m_layers.vertices[vertex].up.empty() && m_layers.vertices[vertex].down.empty()) {
                m_layers.loose.push_back(vertex);
                continue;
            }
            const auto rank = static_cast<std::size_t>(m_layers.vertices[vertex].rank);
            m_layers.ranks.resize(std::max(m_layers.ranks.size(), rank + 1));
            m_layers.ranks[rank].push_back(vertex);
        }
    }

    static int slotOf(const std::vector<double>& ports, int port) {
        return ports.empty() ? 0 : static_cast<int>(std::ranges::count_if(ports, [x = ports[port]](double other) {
            return other < x;
        }));
    }

    void addSegment(Segment segment) {
        const LayoutNet& net = m_graph.nets[segment.net];
        if (segment.from == net.source.box)
            segment.fromSlot = slotOf(m_graph.boxes[segment.from].outputX, net.source.port);
        if (segment.sink >= 0)
            segment.toSlot = slotOf(m_graph.boxes[segment.to].inputX, net.sinks[segment.sink].port);
        const auto index = static_cast<int>(m_layers.segments.size());
        m_layers.vertices[segment.from].down.push_back(index);
        m_layers.vertices[segment.to].up.push_back(index);
        m_layers.segments.push_back(segment);
    }

    void addTrunk(int net) {
        const LayoutNet& wires = m_graph.nets[net];
        std::vector<int> sinks(wires.sinks.size());
        std::ranges::iota(sinks, 0);
        const auto rankOf = [&](int sink) { return m_rank[wires.sinks[sink].box]; };
        std::ranges::stable_sort(sinks, {}, rankOf);
        int from = wires.source.box;
        int rank = m_rank[from] + 1;
        bool onSpine = m_spineSink[net] >= 0;
        for (const int sink : sinks) {
            for (; rank < rankOf(sink); ++rank) {
                const auto trunk = static_cast<int>(m_layers.vertices.size());
                m_layers.vertices.push_back({.rank = rank});
                addSegment({std::exchange(from, trunk), trunk, net, -1, onSpine});
            }
            if (rankOf(sink) < rank)
                continue; // It closes a cycle.
            const bool endsSpine = onSpine && wires.sinks[sink].box == m_spineSink[net];
            addSegment({from, wires.sinks[sink].box, net, sink, endsSpine});
            onSpine = onSpine && !endsSpine;
        }
    }

    Layers& m_layers;
    const LayoutGraph& m_graph;
    std::vector<std::vector<Link>> m_before;
    std::vector<std::vector<Link>> m_after;
    std::vector<int> m_order;
    std::vector<int> m_rank;
    /// For each net on the spine, the box that the spine goes on to.
    std::vector<int> m_spineSink;
};

} // namespace

void buildRanks(Layers& layers) {
    Ranker(layers).run();
}

} // namespace graft::layered
