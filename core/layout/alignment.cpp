// Chooses the segments to draw straight, and orders each box's ports to suit.

#include "core/layout/layers.h"

#include <numeric>

namespace graft::layered {
namespace {

std::int64_t worthOfStraight(const Layers& layers, const Segment& segment) {
    if (segment.onSpine)
        return std::int64_t{1} << 40;
    const int trunkEnds =
        (layers.vertices[segment.from].isTrunk() ? 1 : 0) + (layers.vertices[segment.to].isTrunk() ? 1 : 0);
    const LayoutNet& net = layers.graph.nets[segment.net];
    const auto isData = [&layers](const PortRef& end) { return layers.graph.boxes[end.box].isData; };
    const std::int64_t weight = isData(net.source) && (segment.sink < 0 || isData(net.sinks[segment.sink])) ? 3 : 1;
    const auto isThin = [&layers](int vertex) {
        return layers.vertices[vertex].isTrunk() || layers.graph.boxes[vertex].isPin();
    };
    return isThin(segment.from) && isThin(segment.to) ? 50 : weight * (2 - trunkEnds);
}

/// The heaviest set of segments below a rank that neither cross nor share a vertex: a longest increasing subsequence.
void alignBelow(Layers& layers, std::size_t rank) {
    const auto target = [&layers](int segment) { return layers.vertices[layers.segments[segment].to].position; };
    std::vector<int> segments;
    for (const int vertex : layers.ranks[rank]) {
        const auto first = std::ssize(segments);
        segments.append_range(layers.vertices[vertex].down);
        std::ranges::stable_sort(segments.begin() + first, segments.end(), std::greater(), target);
    }
    using Best = std::pair<std::int64_t, int>;
    const auto width = static_cast<int>(layers.ranks[rank + 1].size());
    std::vector<Best> tree(layers.ranks[rank + 1].size() + 1, {0, -1});
    const auto bestLeftOf = [&tree](int position) {
        Best best{0, -1};
        for (int i = position; i > 0; i -= i & -i)
            best = std::max(best, tree[i]);
        return best;
    };
    std::vector<int> previous(segments.size());
    for (int index = 0; index < std::ssize(segments); ++index) {
        const Best before = bestLeftOf(target(segments[index]));
        previous[index] = before.second;
        const Best here{before.first + worthOfStraight(layers, layers.segments[segments[index]]), index};
        for (int i = target(segments[index]) + 1; i <= width; i += i & -i)
            tree[i] = std::max(tree[i], here);
    }
    for (int index = bestLeftOf(width).second; index >= 0; index = previous[index])
        layers.segments[segments[index]].aligned = true;
}

std::vector<double> placePorts(const Layers& layers, int box, bool inputs) {
    const LayoutBox& shape = layers.graph.boxes[box];
    if (shape.role == LayoutBox::Role::Frame)
        return inputs ? shape.inputX : shape.outputX;
    const int count = inputs ? shape.inputs : shape.outputs;
    // Unwired ports go to the right.
    std::vector<int> farEnd(static_cast<std::size_t>(count), INT32_MAX);
    int straight = -1;
    for (const int index : inputs ? layers.vertices[box].up : layers.vertices[box].down) {
        const Segment& segment = layers.segments[index];
        const LayoutNet& net = layers.graph.nets[segment.net];
        const int port = inputs ? net.sinks[segment.sink].port : net.source.port;
        if (port != straight)
            farEnd[port] = layers.vertices[inputs ? segment.from : segment.to].position;
        straight = segment.aligned ? port : straight;
    }
    std::vector<int> ports(farEnd.size());
    std::ranges::iota(ports, 0);
    std::ranges::stable_sort(ports, {}, [&farEnd](int port) { return farEnd[port]; });
    const auto centred = straight < 0 ? -1 : static_cast<int>(std::ranges::find(ports, straight) - ports.begin());
    const std::vector<double> spread = spreadPorts(count, centred, shape.width);
    std::vector<double> offsets(ports.size());
    for (std::size_t place = 0; place < ports.size(); ++place)
        offsets[ports[place]] = spread[place];
    return offsets;
}

} // namespace

void alignSegments(Layers& layers) {
    for (std::size_t rank = 0; rank + 1 < layers.ranks.size(); ++rank)
        alignBelow(layers, rank);
    for (int box = 0; box < std::ssize(layers.graph.boxes); ++box) {
        layers.layout.boxes[box].inputX = placePorts(layers, box, true);
        layers.layout.boxes[box].outputX = placePorts(layers, box, false);
    }
}

} // namespace graft::layered
