// Chooses the segments to draw straight, and orders each box's ports to suit.

#include "core/layout/layers.h"

#include <numeric>

namespace graft::layered {
namespace {

/// How much it is worth that a segment runs straight down.
std::int64_t worthOfStraight(const Layers& layers, const Segment& segment) {
    // The spine outweighs all else together.
    constexpr std::int64_t worthOfSpine = std::int64_t{1} << 40;
    // A bend in the middle of a long wire is the most visible.
    constexpr std::int64_t worthOfLongWire = 50;
    // For each end that is a box.
    constexpr std::int64_t worthOfActivation = 3;
    constexpr std::int64_t worthOfOtherValue = 1;
    if (segment.onSpine)
        return worthOfSpine;
    const auto isThin = [&layers](int vertex) {
        return layers.vertices[vertex].isTrunk() || layers.graph.boxes[vertex].isPin();
    };
    if (isThin(segment.from) && isThin(segment.to))
        return worthOfLongWire;
    const int boxEnds =
        (layers.vertices[segment.from].isTrunk() ? 0 : 1) + (layers.vertices[segment.to].isTrunk() ? 0 : 1);
    const LayoutNet& net = layers.graph.nets[segment.net];
    const auto isData = [&layers](const PortRef& end) { return layers.graph.boxes[end.box].isData; };
    const bool isActivation = isData(net.source) && (segment.sink < 0 || isData(net.sinks[segment.sink]));
    return boxEnds * (isActivation ? worthOfActivation : worthOfOtherValue);
}

/// A chain of aligned segments: its worth, and its last segment, or -1 if it is empty.
using Chain = std::pair<std::int64_t, int>;

/// A Fenwick tree. It gives the best chain that ends left of a position in logarithmic time.
class BestChains {
public:
    explicit BestChains(std::size_t positions) : m_tree(positions + 1, {0, -1}) {}

    Chain leftOf(int position) const {
        Chain best{0, -1};
        for (int i = position; i > 0; i -= lowestBit(i))
            best = std::max(best, m_tree[i]);
        return best;
    }

    void add(int position, const Chain& chain) {
        for (int i = position + 1; i < std::ssize(m_tree); i += lowestBit(i))
            m_tree[i] = std::max(m_tree[i], chain);
    }

private:
    static int lowestBit(int number) { return number & -number; }

    std::vector<Chain> m_tree;
};

/// The heaviest set of segments below a rank that neither cross nor share a vertex: a longest increasing subsequence.
void alignBelow(Layers& layers, std::size_t rank) {
    const auto target = [&layers](int segment) { return layers.vertices[layers.segments[segment].to].position; };
    std::vector<int> segments;
    for (const int vertex : layers.ranks[rank]) {
        const auto first = std::ssize(segments);
        segments.append_range(layers.vertices[vertex].down);
        std::ranges::stable_sort(segments.begin() + first, segments.end(), std::greater(), target);
    }
    const std::size_t width = layers.ranks[rank + 1].size();
    BestChains chains(width);
    std::vector<int> previous(segments.size());
    for (int index = 0; index < std::ssize(segments); ++index) {
        const int position = target(segments[index]);
        const auto [worthBefore, lastBefore] = chains.leftOf(position);
        previous[index] = lastBefore;
        chains.add(position, {worthBefore + worthOfStraight(layers, layers.segments[segments[index]]), index});
    }
    for (int index = chains.leftOf(static_cast<int>(width)).second; index >= 0; index = previous[index])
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
    const std::vector<int>& segments = inputs ? layers.vertices[box].up : layers.vertices[box].down;
    for (const int index : segments) {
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
