#pragma once

#include "ui/workspace/workspace.h"

#include <QAbstractItemModel>
#include <QPointer>

namespace graft {

/// The rows of the outline: sections at the top, and below each group its members, read from the scene as needed.
class OutlineModel : public QAbstractItemModel {
public:
    /// One of these is set.
    struct Row {
        const char* heading = nullptr;
        BoxKey box;
        GraphId function;
        /// Many inputs or outputs whose names differ only by a number, as those of a cache do.
        std::vector<BoxKey> bundle;
    };

    using QAbstractItemModel::QAbstractItemModel;

    void show(Workspace* workspace);
    Row at(const QModelIndex& index) const;
    /// Invalid if it has no row.
    QModelIndex indexOf(BoxKey key) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& index) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex&) const override { return 1; }
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    /// Null while there is no scene, or if that has no such group.
    const Group* group(GroupId id) const;
    QString name(const Row& row) const;
    QString shortName(NodeId id) const;
    QVariant detail(const Row& row) const;
    /// Whether what the row stands for is still there.
    bool isPresent(const Row& row) const;

    QPointer<Workspace> m_workspace;
    std::vector<Row> m_top;
    mutable std::unordered_map<GroupId, int> m_groupRows;
};

} // namespace graft
