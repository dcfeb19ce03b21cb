#pragma once

#include "ui/look/theme.h"
#include "ui/scene/marks.h"

namespace graft {

/// A scene with all that decides how it looks. It gives the painters the color and the state of each part.
struct SceneLook {
    /// The opacity of what a trace leaves out.
    static constexpr double dimmed = 0.25;

    const Scene& scene;
    const Shapes& shapes;
    const Marks& marks;
    const Theme& theme;

    /// Outermost first.
    std::vector<const Box*> framesAmong(const std::vector<SceneItem>& items) const;

    bool isHighlighted(const SceneItem& item) const;
    bool isTraced(const SceneItem& item) const;
    bool isWrong(BoxKey key) const;

    std::optional<Tint> tintOf(const Box& box) const;
    /// What stands for the box, at full strength.
    QColor colourOf(const Box& box) const;
    /// That color, weak enough to be written on.
    QColor headerColourOf(const Box& box) const;
    QColor frameColour(const Box& frame) const;
};

/// The nearest point of `area`. Wires are orthogonal, so pulling their points in changes nothing in view, and spares
/// the painter huge coordinates.
QPointF clampedTo(const QRectF& area, QPointF point);

} // namespace graft
