#include "core/layout/layout.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace graft::testing {
namespace {

int anyBelow(int limit) {
    return *rc::gen::resize(100, rc::gen::inRange(0, limit));
}

LayoutGraph anyAcyclicGraph() {
    LayoutGraph graph;
    const int count = *rc::gen::inRange(1, 60);
    for (int box = 0; box < count; ++box) {
        const int inputs = graph.nets.empty() ? 0 : anyBelow(4);
        for (int port = 0; port < inputs; ++port)
            graph.nets[graph.nets.size() - 1 - anyBelow(std::min(12, static_cast<int>(graph.nets.size())))]
                .sinks.push_back({box, port});
        const LayoutBox& added = graph.boxes.emplace_back(84 + 20 * anyBelow(9), 28 + 17 * anyBelow(4), inputs,
                                                          anyBelow(3), 30 * anyBelow(8), 17, anyBelow(3) > 0);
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

TEST(Layout, AChainWithSkipsIsOneStraightLine) {
    LayoutGraph graph;
    for (int box = 0; box < 31; ++box) {
        graph.boxes.push_back({180, 28, box == 0 ? 0 : box % 3 == 0 ? 2 : 1, 1});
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
