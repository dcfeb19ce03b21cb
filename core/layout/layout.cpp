#include "core/layout/layers.h"

#include <cmath>

namespace graft {
namespace {

QRectF boundsOf(const layered::Layers& layers) {
    double left = INFINITY;
    double right = -INFINITY;
    double top = INFINITY;
    double bottom = 0;
    for (const layered::Vertex& vertex : layers.vertices) {
        if (vertex.isTrunk()) {
            left = std::min(left, vertex.x);
            right = std::max(right, vertex.x);
            continue;
        }
        const LayoutBox& box = layers.graph.boxes[vertex.box];
        const PlacedBox& placed = layers.layout.boxes[vertex.box];
        const double labelEnd =
            (placed.outputX.empty() ? 0 : std::ranges::max(placed.outputX)) + metrics::labelIndent + box.labelWidth;
        left = std::min(left, placed.rect.left());
        right = std::max(right, placed.rect.center().x() + std::max(box.width / 2, labelEnd));
        top = std::min(top, placed.rect.top());
        bottom = std::max(bottom, placed.rect.bottom() + box.labelHeight);
    }
    return layers.vertices.empty() ? QRectF() : QRectF(QPointF(left, top), QPointF(right, bottom));
}

} // namespace

double layered::Layers::fromOffset(const Segment& segment) const {
    const PortRef& source = graph.nets[segment.net].source;
    return vertices[segment.from].isTrunk() ? 0 : layout.boxes[source.box].outputX[source.port];
}

double layered::Layers::toOffset(const Segment& segment) const {
    if (segment.sink < 0)
        return 0;
    const PortRef& sink = graph.nets[segment.net].sinks[segment.sink];
    return layout.boxes[sink.box].inputX[sink.port];
}

/// In a column to the left of all else, where a row of them would make the graph wide.
void layered::stackLooseBoxes(Layers& layers) {
    constexpr double gap = 40;
    double edge = INFINITY;
    for (const std::vector<int>& rank : layers.ranks) {
        if (rank.empty())
            continue;
        const Vertex& first = layers.vertices[rank.front()];
        edge = std::min(edge, first.isTrunk() ? first.x : layers.layout.boxes[first.box].rect.left());
    }
    double reach = 0;
    for (const int index : layers.loose)
        reach = std::max(reach, layers.graph.boxes[index].width / 2 + layers.graph.boxes[index].labelWidth);
    const double x = std::isinf(edge) ? 0 : std::floor(edge - gap - reach);
    double top = std::ranges::contains(layers.graph.boxes, LayoutBox::Role::TopPin, &LayoutBox::role)
                     ? metrics::frameHeader + 8
                     : 0;
    for (const int index : layers.loose) {
        const LayoutBox& box = layers.graph.boxes[index];
        layers.layout.boxes[index].rect = {x - box.width / 2, top, box.width, box.height};
        top += box.height + box.labelHeight + gap / 2;
    }
}

std::vector<double> spreadPorts(int count, int centred, double boxWidth) {
    const double middle = centred >= 0 ? centred : (count - 1) / 2.0;
    const double room = std::max(0.0, boxWidth / 2 - 12);
    std::vector<double> offsets;
    for (int port = 0; port < count; ++port) {
        const double onThisSide = port < middle ? middle : count - 1 - middle;
        offsets.push_back((port - middle) * std::min(metrics::portPitch, room / std::max(onThisSide, 1.0)));
    }
    return offsets;
}

Layout layered::layOutFlat(const LayoutGraph& graph, const Progress& progress) {
    Layers layers{graph};
    layers.layout.boxes.resize(graph.boxes.size());
    layers.layout.routes.resize(graph.nets.size());
    buildRanks(layers);
    orderRanks(layers, progress);
    alignSegments(layers);
    progress.check();
    placeColumns(layers);
    routeChannels(layers);
    stackLooseBoxes(layers);
    layers.layout.bounds = boundsOf(layers);
    return std::move(layers.layout);
}

} // namespace graft
