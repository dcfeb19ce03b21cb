#include "ui/tensor/picture_view.h"

#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/tensor/axis_text.h"

#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace graft {

namespace {

constexpr int margin = 12;
constexpr int gap = 2;

} // namespace

PictureView::PictureView() {
    setObjectName("valuePicture");
    setAccessibleName("Picture of the value");
    setFrameShape(NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setViewportMargins(margin, 0, 0, 0);
}

void PictureView::show(Shared<Depiction> depiction) {
    m_depiction = std::move(depiction);
    nameRowsAndColumns();
    arrange();
}

void PictureView::setAxisNames(Shared<AxisNames> names) {
    m_axisNames = std::move(names);
    nameRowsAndColumns();
    arrange();
}

void PictureView::nameRowsAndColumns() {
    constexpr std::size_t maxNamed = 64;
    constexpr int padding = 6;
    const Depiction& depiction = *m_depiction;
    m_rowNames.clear();
    m_columnNames.clear();
    m_namesRoom = {0, 0};
    const bool showsEachElement = depiction.cells.blockRows * depiction.cells.blockColumns == 1;
    if (!m_axisNames || depiction.pictures.empty() || !showsEachElement)
        return;
    const auto indexAt = [&](QPoint pixel) { return depiction.slice.indexOf(depiction.elementAt(0, pixel)); };
    const auto namesAlong = [&](QPoint step, std::size_t count) {
        QStringList names;
        if (count < 2 || count > maxNamed)
            return names;
        const Dims first = indexAt({});
        const std::size_t axis = std::ranges::mismatch(first, indexAt(step)).in1 - first.begin();
        for (int place = 0; m_axisNames->contains(axis) && std::cmp_less(place, count); ++place)
            names.append(indexName(m_axisNames, axis, indexAt(step * place)[axis]));
        return names;
    };
    const auto roomFor = [this](const QStringList& names) {
        int room = 0;
        for (const QString& name : names)
            room = std::max(room, fontMetrics().horizontalAdvance(name) + padding);
        return room;
    };
    m_rowNames = namesAlong({0, 1}, depiction.planes.rows);
    m_columnNames = namesAlong({1, 0}, depiction.planes.columns);
    m_namesRoom = {roomFor(m_rowNames), roomFor(m_columnNames)};
}

void PictureView::paintNames(QPainter& painter, const QRect& tile, std::size_t picture) const {
    constexpr int padding = 3;
    const Theme& theme = Theme::current();
    painter.setPen(theme.text);
    for (const auto& [row, name] : std::views::enumerate(m_rowNames)) {
        const double height = static_cast<double>(tile.height()) / static_cast<double>(m_rowNames.size());
        painter.drawText(QRectF(tile.left() - m_namesRoom.width(), tile.top() + static_cast<double>(row) * height,
                                m_namesRoom.width() - padding, height),
                         Qt::AlignRight | Qt::AlignVCenter, name);
    }
    if (m_depiction->pictures.size() > 1 && !m_namesRoom.isEmpty()) {
        painter.setPen(theme.dim);
        painter.drawText(QRect(tile.topLeft() - QPoint(m_namesRoom.width(), m_namesRoom.height()), m_namesRoom),
                         Qt::AlignCenter, QString::number(picture));
        painter.setPen(theme.text);
    }
    painter.save();
    painter.translate(tile.topLeft());
    painter.rotate(-90);
    for (const auto& [column, name] : std::views::enumerate(m_columnNames)) {
        const double width = static_cast<double>(tile.width()) / static_cast<double>(m_columnNames.size());
        painter.drawText(QRectF(padding, static_cast<double>(column) * width, m_namesRoom.height(), width),
                         Qt::AlignVCenter, name);
    }
    painter.restore();
}

void PictureView::arrange() {
    constexpr int smallestTile = 50;
    const auto count = static_cast<int>(m_depiction->pictures.size());
    if (count == 0)
        return;
    // From the widget's own width, so that the scroll bar's coming changes nothing.
    const QSize room(std::max(width() - 2 * margin, smallestTile) + gap, viewport()->height() + gap);
    const Planes& planes = m_depiction->planes;
    const double ratio = std::clamp(static_cast<double>(planes.rows) / static_cast<double>(planes.columns), 0.25, 4.0);
    const auto rows = [&] { return (count + m_columns - 1) / m_columns; };
    const auto tile = [&] {
        const int across = room.width() / m_columns;
        return QSize(across, qRound(across * ratio));
    };
    for (m_columns = 1; m_columns < count && rows() * tile().height() > room.height() &&
                        room.width() / (m_columns + 1) >= smallestTile;)
        ++m_columns;
    m_tile =
        m_depiction->mode == TensorMode::HeatMap ? room : tile().boundedTo(tile().scaled(room, Qt::KeepAspectRatio));
    // With names each row and column is a line of text high, as far as the width allows that.
    const int line = fontMetrics().height();
    const QSize named =
        m_namesRoom + QSize(line * static_cast<int>(m_columnNames.size()), line * static_cast<int>(m_rowNames.size())) +
        QSize(gap, gap);
    if (named.width() > room.width()) {
        m_rowNames.clear();
        m_columnNames.clear();
        m_namesRoom = {0, 0};
    } else if (!m_namesRoom.isNull()) {
        m_tile = m_namesRoom.isEmpty()
                     ? m_tile.expandedTo(named).expandedTo(m_namesRoom + QSize(smallestTile, smallestTile))
                     : named;
        m_columns = std::max(1, room.width() / m_tile.width());
    }
    verticalScrollBar()->setRange(0, std::max(0, rows() * m_tile.height() - room.height()));
    verticalScrollBar()->setPageStep(room.height());
    verticalScrollBar()->setSingleStep(smallestTile / 2);
    viewport()->update();
}

QRect PictureView::tileOf(std::size_t picture) const {
    const auto k = static_cast<int>(picture);
    const QPoint corner(k % m_columns * m_tile.width(), k / m_columns * m_tile.height() - verticalScrollBar()->value());
    return {corner + QPoint(m_namesRoom.width(), m_namesRoom.height()), m_tile - m_namesRoom - QSize(gap, gap)};
}

std::optional<std::size_t> PictureView::elementAt(QPoint point) const {
    for (const auto& [k, picture] : std::views::enumerate(m_depiction->pictures))
        if (const QRect tile = tileOf(k); tile.contains(point))
            return m_depiction->elementAt(k, {(point.x() - tile.left()) * picture.width() / tile.width(),
                                              (point.y() - tile.top()) * picture.height() / tile.height()});
    return std::nullopt;
}

void PictureView::paintEvent(QPaintEvent*) {
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), Theme::current().panel);
    for (const auto& [k, picture] : std::views::enumerate(m_depiction->pictures)) {
        const QRect tile = tileOf(k);
        if (!tile.adjusted(0, -m_namesRoom.height(), 0, 0).intersects(viewport()->rect()))
            continue;
        paintNames(painter, tile, k);
        // Shrinking by dropping pixels could drop the one that is NaN.
        const QSize size = picture.size().boundedTo(tile.size() * devicePixelRatioF());
        painter.drawImage(tile, picture.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
    }
}

bool PictureView::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const std::optional<std::size_t> element = elementAt(help->pos());
    QStringList lines;
    if (element)
        lines = {namesAt(m_axisNames, m_depiction->slice.indexOf(*element)), m_depiction->textOf(*element),
                 "Double-click to see it in the table."};
    lines.removeAll({});
    QToolTip::showText(help->globalPos(), element ? asHtml(lines.join('\n')) : QString(), this);
    return true;
}

void PictureView::resizeEvent(QResizeEvent*) {
    nameRowsAndColumns();
    arrange();
}

void PictureView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const std::optional<std::size_t> element = elementAt(event->pos()))
        onClick(*element);
}

} // namespace graft
