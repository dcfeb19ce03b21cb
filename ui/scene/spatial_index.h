#pragma once

#include "ui/scene/box.h"

namespace graft {

/// A box, or one line of a wire.
struct SceneItem {
    static constexpr int trunk = -1;

    BoxKey box;
    ValueId wire;
    int branch = trunk;
    bool operator==(const SceneItem&) const = default;
};

/// Finds what lies in an area, at a cost that follows what is found. An R-tree, whose header stays in the source file.
class SpatialIndex {
public:
    using Entry = std::pair<QRectF, SceneItem>;

    explicit SpatialIndex(const std::vector<Entry>& entries = {});
    ~SpatialIndex();
    SpatialIndex(const SpatialIndex& other);
    SpatialIndex& operator=(const SpatialIndex&) = delete;
    SpatialIndex(SpatialIndex&& other) noexcept;
    SpatialIndex& operator=(SpatialIndex&& other) noexcept;

    void insert(const Entry& entry);
    /// With the rectangle that it was inserted with.
    void remove(const Entry& entry);
    std::vector<SceneItem> within(const QRectF& area) const;
    QRectF bounds() const;

private:
    struct Tree;
    std::unique_ptr<Tree> m_tree;
};

} // namespace graft
