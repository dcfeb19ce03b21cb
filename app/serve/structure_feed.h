#pragma once

#include "core/infer/shapes.h"

#include <QJsonObject>

namespace graft::serve {

/// Keeps the client's copy of the nodes, values and shapes up to date. After an edit it sends only the rows that
/// differ, so a script that edits and reads in turn does not pay for the whole model each time.
class StructureFeed {
public:
    /// `known` is the version that the client has. Unless that is the last one sent, it gets all rows.
    QJsonObject changesSince(std::uint64_t known, const Model& model, const Shapes& shapes);

private:
    void addNodes(const Model& model, QJsonObject& changes) const;
    void addValues(const Model& model, const Shapes& shapes, QJsonObject& changes) const;
    bool hasChanged(ValueId id, const Model& model, const Shapes& shapes) const;
    QJsonArray graphRows(const Model& model) const;

    std::uint64_t m_version = 0;
    /// As last sent. Records are immutable, and these keep them alive, so an equal address means an equal record.
    Model m_model;
    Shapes m_shapes;
    bool m_isEmpty = true;
};

} // namespace graft::serve
