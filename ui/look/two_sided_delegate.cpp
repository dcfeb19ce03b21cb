#include "ui/look/two_sided_delegate.h"

#include "ui/look/display_text.h"
#include "ui/look/eliding.h"
#include "ui/look/theme.h"

#include <QPainter>
#include <QTreeView>

namespace graft {
namespace {

QFont fontOf(const TypePiece& piece, QFont font) {
    font.setItalic(piece.isSymbol);
    return font;
}

} // namespace

double widthOfPieces(const std::vector<TypePiece>& pieces, const QFont& font) {
    double width = 0;
    for (const TypePiece& piece : pieces)
        width += QFontMetricsF(fontOf(piece, font)).horizontalAdvance(toDisplayText(piece.text));
    return width;
}

void drawPieces(QPainter& painter, const QRectF& area, const std::vector<TypePiece>& pieces, const QFont& font,
                const Theme& theme) {
    const QFontMetricsF upright(font);
    const double baseline = area.center().y() + (upright.ascent() - upright.descent()) / 2;
    const bool fits = widthOfPieces(pieces, font) <= area.width() + 1;
    double x = area.left();
    for (const TypePiece& piece : pieces) {
        painter.setFont(fontOf(piece, font));
        painter.setPen(piece.isSymbol ? theme.symbol : theme.dim);
        const QFontMetricsF metrics(fontOf(piece, font));
        const QString text = toDisplayText(piece.text);
        const double width = metrics.horizontalAdvance(text);
        if (!fits && x + width + metrics.horizontalAdvance("…") > area.right()) {
            painter.drawText(QPointF(x, baseline), elided(metrics, text + "……", Qt::ElideRight, area.right() - x + 1));
            return;
        }
        painter.drawText(QPointF(x, baseline), text);
        x += width;
    }
}

void TwoSidedDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const Theme& theme = Theme::current();
    painter->save();
    if (option.state.testFlag(QStyle::State_Selected))
        painter->fillRect(option.rect, theme.selection);
    // In a tree, the arrow of a branch stands before the row.
    const int indent = qobject_cast<const QTreeView*>(option.widget) ? 3 : 12;
    QRectF area = QRectF(option.rect).adjusted(indent, 0, -8, 0);
    QFont font = option.font;
    const bool isHeading = index.data(IsHeading).toBool();
    if (isHeading) {
        font.setPixelSize(11);
        area.setTop(area.top() + 6);
    }
    if (const QVariant accent = index.data(Accent); accent.isValid()) {
        painter->fillRect(QRectF(area.left(), area.center().y() - 6, 3, 12), accent.value<QColor>());
        area.setLeft(area.left() + 10);
    }
    if (const QVariant below = index.data(SecondLine); below.isValid()) {
        const QRectF line(area.left(), area.center().y(), area.width(), option.fontMetrics.height());
        drawPieces(*painter, line, {{below.toString().toStdString()}}, font, theme);
        area = line.translated(0, -line.height());
    }
    const QVariant detail = index.data(Detail);
    auto pieces = detail.value<std::vector<TypePiece>>();
    if (detail.typeId() == QMetaType::QString)
        pieces.emplace_back(detail.toString().toStdString());
    const QString name = index.data().toString();
    const QFontMetricsF metrics(font);
    constexpr double shortestDetail = 60;
    double detailRoom = area.width() - metrics.horizontalAdvance(name) - 12;
    if (!index.data(IsNameFirst).toBool())
        detailRoom = std::max(detailRoom, area.width() * 0.42);
    else if (detailRoom < std::min(shortestDetail, widthOfPieces(pieces, font)))
        pieces.clear();
    const double detailWidth = std::min(widthOfPieces(pieces, font), std::max(detailRoom, 0.0));
    drawPieces(*painter, {area.right() - detailWidth, area.top(), detailWidth, area.height()}, pieces, font, theme);

    area.setRight(area.right() - (detailWidth > 0 ? detailWidth + 10 : 0));
    const QVariant colour = index.data(Qt::ForegroundRole);
    painter->setFont(font);
    const QColor ownColour = colour.isValid() ? colour.value<QColor>() : theme.text;
    painter->setPen(isHeading ? theme.dim : ownColour);
    painter->drawText(area, Qt::AlignVCenter | Qt::TextSingleLine,
                      metrics.elidedText(name, option.textElideMode, area.width() + 1));
    painter->restore();
}

QSize TwoSidedDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const int lines = index.data(SecondLine).isValid() ? 2 : 1;
    return {60, lines * option.fontMetrics.height() + 9};
}

} // namespace graft
