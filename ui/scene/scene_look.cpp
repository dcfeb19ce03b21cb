#include "ui/scene/scene_look.h"

#include "ui/look/colour_scales.h"

namespace graft {

std::vector<const Box*> SceneLook::framesAmong(const std::vector<SceneItem>& items) const {
    std::vector<const Box*> frames;
    for (const SceneItem& item : items)
        if (const Box* box = item.box.group() ? scene.box(item.box) : nullptr; box && box->role == Box::Role::Frame)
            frames.push_back(box);
    std::ranges::sort(frames, {}, [](const Box* frame) { return std::pair(frame->depth, frame->key); });
    return frames;
}

/// Two shades by turns, so that deep nesting never comes near the colour of a box.
QColor SceneLook::frameColour(const Box& frame) const {
    if (frame.depth % 2 == 1)
        return theme.canvas;
    return theme.isDark ? theme.canvas.lighter(117) : theme.canvas.darker(103);
}

bool SceneLook::isWrong(BoxKey key) const {
    const auto badge = marks.badges.find(key);
    return badge != marks.badges.end() && badge->second.isError;
}

bool SceneLook::isTraced(const SceneItem& item) const {
    if (!marks.traced || item.box)
        return !marks.traced || marks.traced->contains(item.box);
    const Wire& wire = *scene.wire(item.wire);
    const auto leadsOn = [this](const Wire::Branch& branch) { return marks.traced->contains(branch.sink); };
    return marks.traced->contains(wire.source) &&
           (item.branch == SceneItem::trunk ? std::ranges::any_of(wire.branches, leadsOn)
                                            : leadsOn(wire.branches[item.branch]));
}

std::optional<Tint> SceneLook::tintOf(const Box& box) const {
    return marks.tints ? marks.tints->of(scene, box.key) : std::nullopt;
}

QColor SceneLook::colourOf(const Box& box) const {
    switch (box.role) {
    case Box::Role::Op:
    case Box::Role::Group:
        return marks.tints ? tintOf(box).value_or(Tint{.colour = theme.outline}).colour : theme.colourOf(box.kind);
    case Box::Role::Input:
        return theme.accent;
    case Box::Role::Output:
        return theme.value;
    case Box::Role::Dangling:
        return theme.error;
    default:
        return theme.dim;
    }
}

bool SceneLook::isHighlighted(const SceneItem& item) const {
    return std::ranges::any_of(std::array{marks.selection.edge, marks.hoveredEdge}, [&](const EdgeRef& edge) {
        if (edge.value != item.wire || !edge.sink || item.branch == SceneItem::trunk)
            return edge.value == item.wire;
        const Wire::Branch& branch = scene.wire(item.wire)->branches[static_cast<std::size_t>(item.branch)];
        return branch.sink == edge.sink && scene.box(branch.sink)->inputs[branch.port].slot == edge.slot;
    });
}

QColor SceneLook::headerColourOf(const Box& box) const {
    constexpr double strengthOnDark = 0.5;
    constexpr double strengthOnLight = 0.32;
    const double strength = theme.isDark ? strengthOnDark : strengthOnLight;
    // The pills of values stand back.
    return mixed(theme.box, colourOf(box), box.key.value() ? strength / 2 : strength);
}

QPointF clampedTo(const QRectF& area, QPointF point) {
    return {std::clamp(point.x(), area.left(), area.right()), std::clamp(point.y(), area.top(), area.bottom())};
}

} // namespace graft
