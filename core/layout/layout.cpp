#include "core/layout/layers.h"

namespace graft {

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

std::vector<double> spreadPorts(int count, int centred, double boxWidth) {
    const double middle = centred >= 0 ? centred : (count - 1) / 2.0;
    const double room = boxWidth / 2 - 12;
    std::vector<double> offsets;
    for (int port = 0; port < count; ++port) {
        const double onThisSide = port < middle ? middle : count - 1 - middle;
        offsets.push_back((port - middle) * std::min(metrics::portPitch, room / std::max(onThisSide, 1.0)));
    }
    return offsets;
}

Layout layOut(const LayoutGraph& graph, const Progress& progress) {
    layered::Layers layers{graph};
    layers.layout.boxes.resize(graph.boxes.size());
    layers.layout.routes.resize(graph.nets.size());
    buildRanks(layers);
    orderRanks(layers, progress);
    alignSegments(layers);
    progress.check();
    placeColumns(layers);
    routeChannels(layers);
    return std::move(layers.layout);
}

} // namespace graft
