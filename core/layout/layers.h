#pragma once

#include "core/layout/layout.h"

namespace graft::layered {

/// A box, or the trunk of a net where it passes a rank.
struct Vertex {
    int box = -1;
    int rank = 0;
    /// Within its rank, from the left.
    int position = 0;
    double x = 0;
    /// Indexes into Layers::segments.
    std::vector<int> up;
    std::vector<int> down;

    bool isTrunk() const { return box < 0; }
};

/// The piece of a net between two adjacent ranks.
struct Segment {
    int from = 0;
    int to = 0;
    int net = 0;
    /// Which of the net's sinks it ends at; negative if it ends at the trunk.
    int sink = -1;
    bool onSpine = false;
    /// Drawn straight: its two ends share an x.
    bool aligned = false;
    /// At a frame: which of its ports, from the left.
    int fromSlot = 0;
    int toSlot = 0;
};

/// The state that the phases of the layout hand on. Vertex i is box i for as many as there are boxes.
struct Layers {
    const LayoutGraph& graph;
    std::vector<Vertex> vertices;
    /// Those of one net lie together, from the top down.
    std::vector<Segment> segments;
    std::vector<std::vector<int>> ranks;
    /// Boxes with no wire, such as unused weights. They are in no rank.
    std::vector<int> loose;
    Layout layout;

    /// From the x of the vertex to where the segment meets it.
    double fromOffset(const Segment& segment) const;
    double toOffset(const Segment& segment) const;
};

/// Of a graph with no frames.
Layout layOutFlat(const LayoutGraph& graph, const Progress& progress);
/// Adds a point, and keeps a vertical run in one piece.
void extend(Polyline& line, QPointF point);

// The phases, in order.
void buildRanks(Layers& layers);
void orderRanks(Layers& layers, const Progress& progress);
void alignSegments(Layers& layers);
void placeColumns(Layers& layers);
void routeChannels(Layers& layers);
void stackLooseBoxes(Layers& layers);

} // namespace graft::layered
