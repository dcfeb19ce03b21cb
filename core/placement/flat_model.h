#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace graft {

/// A model with its local functions inlined, since the runtime's own inlining does not tell their calls apart.
class FlatModel {
public:
    FlatModel(const Model& source, const Progress& progress);

    const Model& model() const { return m_flat; }
    /// The node of the source that it is, or is a copy of, then the calls and the nodes with bodies around that.
    std::vector<NodeId> lineage(NodeId id) const;

private:
    void adopt(std::span<const NodeId> copies, std::span<const NodeId> originals, NodeId parent);

    Model m_source;
    Model m_flat;
    Table<NodeId, NodeId> m_origin;
    /// In the ids of the flat model, which may no longer have it.
    Table<NodeId, NodeId> m_parent;
};

} // namespace graft
