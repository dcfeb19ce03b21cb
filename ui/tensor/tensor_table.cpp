#include "ui/tensor/tensor_table.h"

#include "core/model/text.h"
#include "core/run/statistics.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

namespace graft {
namespace {

/// An item of a sequence, on one line.
std::string itemText(const Datum& item) {
    constexpr std::size_t mostShown = 16;
    const bool isMap = item.kind == Datum::Kind::Map;
    const Tensor& tensor = isMap ? item.items[1].tensor : item.tensor;
    const std::size_t count = isMap || item.kind == Datum::Kind::Tensor ? tensor.count() : 0;
    return describe(item) + ":  " +
           joined(std::views::iota(std::size_t{0}, std::min(count, mostShown)), ", ",
                  [&](std::size_t i) {
                      return isMap ? item.items[0].tensor.textAt(i) + " → " + tensor.textAt(i) : tensor.textAt(i);
                  }) +
           (count > mostShown ? ", …" : "");
}

} // namespace

void TensorTable::show(std::optional<Datum> datum, CellEditor editor) {
    beginResetModel();
    m_editor = std::move(editor);
    m_datum = datum ? std::move(*datum) : Datum{.kind = Datum::Kind::EmptyOptional};
    const Dims& dims = m_datum.tensor.dims;
    if (m_datum.kind == Datum::Kind::Tensor) {
        const auto across = std::ranges::find_last_if(dims, [](std::int64_t dim) { return dim != 1; }).begin();
        m_columns = across == dims.end() ? 1 : static_cast<std::size_t>(*across);
        m_rowAxes = static_cast<std::size_t>(across - dims.begin());
        m_rows = m_columns == 0 ? 0 : m_datum.tensor.count() / m_columns;
    } else {
        m_rows = m_datum.kind == Datum::Kind::Map ? m_datum.items[0].tensor.count() : m_datum.items.size();
        m_columns = m_datum.kind == Datum::Kind::Map ? 2 : std::min<std::size_t>(m_rows, 1);
    }
    endResetModel();
}

int TensorTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(std::min(m_rows, mostRows));
}

int TensorTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(std::min(m_columns, mostColumns));
}

QVariant TensorTable::data(const QModelIndex& index, int role) const {
    const auto row = static_cast<std::size_t>(index.row());
    const auto column = static_cast<std::size_t>(index.column());
    if (m_datum.kind == Datum::Kind::Sequence)
        return role == Qt::DisplayRole ? shown(itemText(m_datum.items[row])) : QVariant();
    const bool isMap = m_datum.kind == Datum::Kind::Map;
    const Tensor& tensor = isMap ? m_datum.items[column].tensor : m_datum.tensor;
    const std::size_t at = isMap ? row : row * m_columns + column;
    const bool isFloat = elementType(tensor.type).kind == ElementType::Kind::Float;
    switch (role) {
    case Qt::DisplayRole:
        return shown(isFloat ? briefNumber(tensor.numberAt(at)) : tensor.textAt(at));
    case Qt::EditRole:
        return QString::fromStdString(tensor.textAt(at));
    case Qt::ToolTipRole:
        return asHtml(shown(tensor.textAt(at)));
    case Qt::TextAlignmentRole:
        return QVariant::fromValue((tensor.type == dtype::string ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
    case Qt::ForegroundRole:
        return isFloat && !std::isfinite(tensor.numberAt(at)) ? QVariant(Theme::current().error) : QVariant();
    default:
        return {};
    }
}

Qt::ItemFlags TensorTable::flags(const QModelIndex& index) const {
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsEditable, static_cast<bool>(m_editor));
}

bool TensorTable::setData(const QModelIndex& index, const QVariant& value, int role) {
    if (!m_editor || role != Qt::EditRole || value == data(index, role))
        return false;
    QStringList indexes;
    auto rest = static_cast<std::int64_t>(index.row() * m_columns + index.column());
    for (const std::int64_t size : m_datum.tensor.dims | std::views::reverse)
        indexes.prepend(QString::number(std::exchange(rest, rest / size) % size));
    m_editor(indexes.join(',').toStdString(), value.toString().toStdString());
    return true;
}

QVariant TensorTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role == Qt::TextAlignmentRole)
        return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    if (role != Qt::DisplayRole)
        return {};
    if (m_datum.kind != Datum::Kind::Tensor && orientation == Qt::Horizontal)
        return m_datum.kind == Datum::Kind::Sequence ? "" : section == 0 ? "Key" : "Value";
    if (m_datum.kind != Datum::Kind::Tensor || orientation == Qt::Horizontal)
        return section;
    const Dims& dims = m_datum.tensor.dims;
    QStringList indexes;
    std::int64_t rest = section;
    for (std::size_t axis = dims.size(); axis-- > 0;) {
        indexes.prepend(axis == m_rowAxes ? ":" : QString::number(axis < m_rowAxes ? rest % dims[axis] : 0));
        rest /= axis < m_rowAxes ? dims[axis] : 1;
    }
    return "[" + indexes.join(", ") + "]";
}

} // namespace graft
