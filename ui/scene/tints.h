#pragma once

#include "ui/scene/scene.h"

#include <QColor>

namespace graft {

/// A colour for a box in place of its op's, with a few words that say what it means.
struct Tint {
    /// A folded group takes the tint of its node with the highest.
    double weight = 0;
    QColor colour;
    QString note;
};

/// The tints of one scene, worked out as boxes come into view.
class Tints {
public:
    using OfNode = std::function<std::optional<Tint>(NodeId)>;
    using OfSum = std::function<Tint(double)>;

    /// With `ofSum`, a folded group has the tint of its nodes' weights together.
    explicit Tints(OfNode ofNode, OfSum ofSum = {}) : m_ofNode(std::move(ofNode)), m_ofSum(std::move(ofSum)) {}

    std::optional<Tint> of(const Scene& scene, BoxKey key) const;
    /// For a view of very many boxes: as many as can be told apart, the heaviest last.
    const std::vector<std::pair<BoxKey, Tint>>& sample(const Scene& scene) const;

    /// The tints of the scene's nodes as they are now.
    Tints snapshot(const Scene& scene) const;
    /// Gives those of the map.
    static OfNode lookingUp(std::unordered_map<NodeId, Tint> tints);

private:
    OfNode m_ofNode;
    OfSum m_ofSum;
    mutable std::unordered_map<GroupId, std::optional<Tint>> m_groups;
    mutable std::optional<std::vector<std::pair<BoxKey, Tint>>> m_sample;
};

} // namespace graft
