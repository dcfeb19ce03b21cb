#pragma once

#include "core/base/progress.h"
#include "core/layout/geometry.h"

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
    /// The innermost frame that holds it, or -1.
    int frame = -1;

    // For the layout's own use: a frame as one box, and the points at which nets cross its border.
    enum class Role : std::uint8_t { Box, Frame, TopPin, BottomPin };
    Role role = Role::Box;
    /// A frame's ports cannot move.
    std::vector<double> inputX;
    std::vector<double> outputX;

    bool isPin() const { return role == Role::TopPin || role == Role::BottomPin; }
};

/// A rectangle around some boxes, which no other box enters.
struct LayoutFrame {
    /// An earlier frame, or -1.
    int parent = -1;
    /// Room to keep free in its top left corner.
    double titleWidth = 0;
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
    std::vector<LayoutFrame> frames;
    /// The ranks stand as close as their labels and wires allow, with no room for a node to be inserted.
    bool isCompact = false;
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
    /// Null for a frame that holds no box.
    std::vector<QRectF> frames;
    /// With labels and wires.
    QRectF bounds;
};

/// Layers from top to bottom, with orthogonal edges that pass through no box. No two nets run along one line. The same
/// graph gives the same picture.
Layout layOut(const LayoutGraph& graph, const Progress& progress = {});

/// `count` ports in a row, with the one at `centred` in the middle; evenly about the middle if that is negative.
std::vector<double> spreadPorts(int count, int centred, double boxWidth);

} // namespace graft
