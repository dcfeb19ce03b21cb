#include "core/layout/layout.h"
#include "core/layout/local_layout.h"
#include "tests/support/generators.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace graft::testing {
namespace {

LayoutGraph anyAcyclicGraph() {
    LayoutGraph graph{.isCompact = anyBelow(2) == 0};
    const int count = *rc::gen::inRange(1, 60);
    int frame = -1;
    for (int box = 0; box < count; ++box) {
        // Frames hold boxes that follow each other, so no path leaves one and comes back.
        while (frame >= 0 && anyBelow(6) == 0)
            frame = graph.frames[frame].parent;
        while (anyBelow(6) == 0)
            graph.frames.push_back({std::exchange(frame, static_cast<int>(graph.frames.size())), 30.0 * anyBelow(6)});
        const int inputs = graph.nets.empty() ? 0 : anyBelow(4);
        for (int port = 0; port < inputs; ++port)
            graph.nets[graph.nets.size() - 1 - anyBelow(std::min(12, static_cast<int>(graph.nets.size())))]
                .sinks.push_back({box, port});
        const LayoutBox& added = graph.boxes.emplace_back(84 + 20 * anyBelow(9), 28 + 17 * anyBelow(4), inputs,
                                                          anyBelow(3), 30 * anyBelow(8), 17, anyBelow(3) > 0, frame);
        for (int port = 0; port < added.outputs; ++port)
            graph.nets.push_back({{box, port}});
    }
    return graph;
}

void checkClearOfBoxes(const Polyline& line, const Layout& layout) {
    for (std::size_t i = 1; i < line.size(); ++i) {
        const QRectF run = QRectF(line[i - 1], line[i]).normalized();
        RC_ASSERT(run.width() == 0 || run.height() == 0);
        for (const PlacedBox& box : layout.boxes)
            RC_ASSERT(!run.adjusted(-0.1, -0.1, 0.1, 0.1).intersects(box.rect.adjusted(1, 1, -1, -1)));
    }
}

RC_GTEST_PROP(LayoutProperty, BoxesStandApartAndEdgesRunBetweenThemFromPortToPort, ()) {
    const LayoutGraph graph = anyAcyclicGraph();
    const Layout layout = layOut(graph);
    for (std::size_t a = 0; a < layout.boxes.size(); ++a)
        for (std::size_t b = 0; b < a; ++b)
            RC_ASSERT(!layout.boxes[a].rect.intersects(layout.boxes[b].rect));
    for (std::size_t net = 0; net < graph.nets.size(); ++net) {
        const Route& route = layout.routes[net];
        const PlacedBox& source = layout.boxes[graph.nets[net].source.box];
        checkClearOfBoxes(route.trunk, layout);
        for (std::size_t branch = 0; branch < route.branches.size(); ++branch) {
            const PortRef& port = graph.nets[net].sinks[branch];
            const PlacedBox& sink = layout.boxes[port.box];
            const QPointF start(source.rect.center().x() + source.outputX[graph.nets[net].source.port],
                                source.rect.bottom());
            const QPointF end(sink.rect.center().x() + sink.inputX[port.port], sink.rect.top());
            RC_ASSERT((route.trunk.front() - start).manhattanLength() < 1);
            RC_ASSERT((route.branches[branch].back() - end).manhattanLength() < 1);
            RC_ASSERT(end.y() > start.y());
            checkClearOfBoxes(route.branches[branch], layout);
        }
    }
}

RC_GTEST_PROP(LayoutProperty, LabelsCoverNothingAndAFrameHoldsJustItsOwnBoxes, ()) {
    const LayoutGraph graph = anyAcyclicGraph();
    const Layout layout = layOut(graph);
    std::vector<QRectF> taken = layout.boxes | std::views::transform(&PlacedBox::rect) | std::ranges::to<std::vector>();
    for (const auto& [box, placed] : std::views::zip(graph.boxes, layout.boxes)) {
        std::vector<bool> isInside(graph.frames.size());
        for (int frame = box.frame; frame >= 0; frame = graph.frames[frame].parent)
            isInside[frame] = true;
        for (const auto& [inside, frame] : std::views::zip(isInside, layout.frames))
            RC_ASSERT((inside ? frame.contains(placed.rect) : !frame.intersects(placed.rect)));
        if (placed.outputX.empty() || box.labelWidth == 0)
            continue;
        const QRectF label(placed.rect.center().x() + std::ranges::max(placed.outputX) + metrics::labelIndent,
                           placed.rect.bottom(), box.labelWidth, box.labelHeight);
        RC_ASSERT(std::ranges::none_of(taken, [&label](const QRectF& other) { return other.intersects(label); }));
        taken.push_back(label);
    }
    const Layout again = layOut(graph);
    RC_ASSERT(std::ranges::equal(layout.boxes, again.boxes, {}, &PlacedBox::rect, &PlacedBox::rect));
    RC_ASSERT(std::ranges::equal(layout.routes, again.routes, {}, &Route::branches, &Route::branches));
}

std::vector<QRectF> runsOf(const Route& route) {
    std::vector<Polyline> lines = route.branches;
    lines.push_back(route.trunk);
    std::vector<QRectF> runs;
    for (const Polyline& line : lines)
        for (std::size_t i = 1; i < line.size(); ++i)
            runs.push_back(QRectF(line[i - 1], line[i]).normalized());
    return runs;
}

bool runAlongEachOther(const QRectF& a, const QRectF& b) {
    // Each is negative where there is a gap.
    const double sharedWidth = std::min(a.right(), b.right()) - std::max(a.left(), b.left());
    const double sharedHeight = std::min(a.bottom(), b.bottom()) - std::max(a.top(), b.top());
    return std::max(sharedWidth, sharedHeight) > 1 && std::min(sharedWidth, sharedHeight) > -2;
}

RC_GTEST_PROP(LayoutProperty, NoTwoNetsShareALine, ()) {
    const Layout layout = layOut(anyAcyclicGraph());
    std::vector<QRectF> ofEarlierNets;
    for (const Route& route : layout.routes) {
        const std::vector<QRectF> runs = runsOf(route);
        for (const QRectF& run : runs)
            RC_ASSERT(std::ranges::none_of(ofEarlierNets,
                                           [&run](const QRectF& other) { return runAlongEachOther(run, other); }));
        ofEarlierNets.append_range(runs);
    }
}

TEST(Layout, AWireThatAnEditAddsKeepsOffTheLineOfAnother) {
    const Polyline first = routeWire({0, 0}, {200, 62}, [](const QRectF&) { return std::vector<QRectF>(); });
    const std::vector<QRectF> taken = runsOf({first});
    const Polyline second = routeWire({40, 0}, {240, 62}, [&taken](const QRectF&) { return std::vector(taken); });
    for (const QRectF& run : runsOf({second}))
        for (const QRectF& other : taken)
            EXPECT_FALSE(runAlongEachOther(run, other));
}

TEST(Layout, AChainWithSkipsIsOneStraightLine) {
    LayoutGraph graph;
    for (int box = 0; box < 31; ++box) {
        const int inputs = box % 3 == 0 ? 2 : 1;
        graph.boxes.push_back({180, 28, box == 0 ? 0 : inputs, 1});
        graph.nets.push_back({{box, 0}});
        if (box > 0)
            graph.nets[box - 1].sinks.push_back({box, 0});
        if (box > 0 && box % 3 == 0)
            graph.nets[box - 3].sinks.push_back({box, 1});
    }
    const Layout layout = layOut(graph);
    for (const PlacedBox& box : layout.boxes)
        EXPECT_EQ(box.rect.left(), layout.boxes.front().rect.left());
}

TEST(Layout, ThousandsOfLongLivedTensorsBecomeStubs) {
    constexpr int length = 3000;
    LayoutGraph graph;
    for (int box = 0; box < length; ++box) {
        graph.boxes.push_back({180, 28, box == 0 ? 0 : 1, 1});
        graph.nets.push_back({{box, 0}, {{length, box}}});
        if (box + 1 < length)
            graph.nets.back().sinks.push_back({box + 1, 0});
    }
    graph.boxes.push_back({180, 28, length, 0});
    const Layout layout = layOut(graph);
    EXPECT_TRUE(layout.routes.front().isStub);
    EXPECT_FALSE(layout.routes.back().isStub);
}

} // namespace
} // namespace graft::testing
