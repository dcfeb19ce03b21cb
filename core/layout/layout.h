#pragma once

#include "core/layout/geometry.h"
#include "core/model/progress.h"

namespace graft {

struct LayoutBox {
    double width = 0;
    double height = 0;
    int inputs = 0;
    int outputs = 0;
    /// Room to keep free under the box, to the right of its outputs.
    double labelWidth = 0;
    double labelHeight = 0;
    /// It gives activations, as against shapes and indices. The longest path through these is drawn as one straight
    /// line.
    bool isData = true;
};

struct PortRef {
    int box = 0;
    int port = 0;
};

/// One tensor: all its edges share one trunk.
struct LayoutNet {
    PortRef source;
    std::vector<PortRef> sinks;
};

struct LayoutGraph {
    std::vector<LayoutBox> boxes;
    std::vector<LayoutNet> nets;
};

struct PlacedBox {
    QRectF rect;
    /// From the middle of the box. Ports are ordered to avoid crossings, not by number.
    std::vector<double> inputX;
    std::vector<double> outputX;
};

struct Route {
    /// From the source down to where the last branch leaves.
    Polyline trunk;
    /// One for each sink, from the trunk to its port. Empty for an edge that closes a cycle, and for stubs.
    std::vector<Polyline> branches;
    /// The tensor is left unwired, to be shown by name at both ends.
    bool isStub = false;
};

struct Layout {
    std::vector<PlacedBox> boxes;
    std::vector<Route> routes;
};

/// Layers from top to bottom, with orthogonal edges that pass through no box. The same graph gives the same picture.
Layout layOut(const LayoutGraph& graph, const Progress& progress = {});

/// `count` ports in a row, with the one at `centred` in the middle; evenly about the middle if that is negative.
std::vector<double> spreadPorts(int count, int centred, double boxWidth);

} // namespace graft
