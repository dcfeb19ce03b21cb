#pragma once

#include "core/model/tensor.h"

#include <QAbstractTableModel>

namespace graft {

/// A tensor with its last axis across and all others down. A map is its keys and values, and a sequence its items.
class TensorTable : public QAbstractTableModel {
public:
    /// Qt's views keep some state for each row and column.
    static constexpr std::size_t mostRows = 1'000'000;
    static constexpr std::size_t mostColumns = 200'000;

    using QAbstractTableModel::QAbstractTableModel;

    /// Is given the index of a cell, as "3,0", and what the user typed there.
    using CellEditor = std::function<void(const std::string& index, const std::string& text)>;

    /// With an editor the cells can be typed in.
    void show(std::optional<Datum> datum, CellEditor editor = {});
    bool isCut() const { return m_rows > mostRows || m_columns > mostColumns; }

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    Datum m_datum;
    CellEditor m_editor;
    /// The axes that run down. With only ones after it, an earlier axis than the last runs across.
    std::size_t m_rowAxes = 0;
    std::size_t m_rows = 0;
    std::size_t m_columns = 0;
};

} // namespace graft
