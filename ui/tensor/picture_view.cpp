#include "ui/tensor/picture_view.h"

#include "ui/look/display_text.h"
#include "ui/look/theme.h"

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
    arrange();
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
    verticalScrollBar()->setRange(0, std::max(0, rows() * m_tile.height() - room.height()));
    verticalScrollBar()->setPageStep(room.height());
    verticalScrollBar()->setSingleStep(smallestTile / 2);
    viewport()->update();
}

QRect PictureView::tileOf(std::size_t picture) const {
    const auto k = static_cast<int>(picture);
    return {QPoint(k % m_columns * m_tile.width(), k / m_columns * m_tile.height() - verticalScrollBar()->value()),
            m_tile - QSize(gap, gap)};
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
        if (!tile.intersects(viewport()->rect()))
            continue;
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
    QToolTip::showText(
        help->globalPos(),
        element ? asHtml(m_depiction->textOf(*element) + "\nDouble-click to see it in the table.") : QString(), this);
    return true;
}

void PictureView::resizeEvent(QResizeEvent*) {
    arrange();
}

void PictureView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const std::optional<std::size_t> element = elementAt(event->pos()))
        onClick(*element);
}

} // namespace graft
