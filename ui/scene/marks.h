#pragma once

#include "core/check/problems.h"
#include "ui/scene/heat_scale.h"
#include "ui/scene/tints.h"
#include <QSet>

namespace graft {

struct Selection {
    std::set<BoxKey> boxes;
    EdgeRef edge;

    bool operator==(const Selection&) const = default;
    /// The one box that is selected, if there is just one.
    BoxKey single() const { return boxes.size() == 1 ? *boxes.begin() : BoxKey(); }
    NodeId node() const { return single().node(); }
    /// Of the selected edge, input or output.
    ValueId value() const { return edge ? edge.value : single().value(); }
};

/// What is drawn over a scene.
struct Marks {
    /// With the messages, errors first.
    struct Badge {
        bool isError = false;
        QStringList messages;
    };

    std::unordered_map<BoxKey, Badge> badges;
    Selection selection;
    /// The edge under the mouse, or under a node that is being dragged.
    EdgeRef hoveredEdge;
    /// If set, all other boxes are dimmed.
    Shared<std::unordered_set<BoxKey>> traced;
    /// Where a run stands, or where it failed.
    NodeId currentNode;
    bool currentFailed = false;
    /// The nodes that it is inside of.
    std::vector<NodeId> callers;
    std::unordered_set<BoxKey> breakpoints;
    /// In lower case.
    QSet<QString> breakOps;
    struct Range {
        QString text;
        bool isStale = false;
        /// It holds NaN or Inf.
        bool isBad = false;
    };
    /// Of a value in the run.
    std::function<Range(ValueId)> rangeOf;
    /// If set, boxes have these colours or none, in place of their ops'.
    Shared<Tints> tints;
    /// The scale of those colors, if they stand for a number.
    std::optional<HeatScale> heatScale;

    /// Those that belong in a picture of the scene: the problems, the trace, the colors and the figures. They no longer
    /// read the run or the model, so another thread may draw them.
    Marks forPicture(const Scene& scene) const;

    /// A problem inside a body or a folded group also marks the box around it.
    static Marks ofProblems(const Model& model, const std::vector<Problem>& problems, const Lens& lens);
};

/// The boxes of `start`, `value` and all that lies upstream or downstream of them.
std::unordered_set<BoxKey> tracedBoxes(const Model& model, const Lens& lens, std::vector<NodeId> start, ValueId value,
                                       bool upstream);

} // namespace graft
