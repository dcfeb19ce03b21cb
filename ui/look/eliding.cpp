#include "ui/look/eliding.h"

#include <QApplication>
#include <QRegularExpression>

namespace graft {

QString elided(const QFontMetricsF& metrics, const QString& text, Qt::TextElideMode mode, double width) {
    QString fitted = metrics.elidedText(text, mode, width);
    if (mode != Qt::ElideRight || fitted.isEmpty() || fitted == text)
        return fitted;
    // Digits that are part of a name, as in "conv12", are no number.
    static const QRegularExpression number(R"((?<![\w.])[-+−±]?\d+(,\d{3}(?!\d))*(\.\d+)?(e[-+]?\d+)?)");
    const qsizetype cut = fitted.size() - 1;
    for (const QRegularExpressionMatch& match : number.globalMatch(text)) {
        if (match.capturedStart() >= cut)
            break;
        if (match.capturedEnd() > cut)
            return text.left(match.capturedStart()) + "…";
    }
    return fitted;
}

void ElidingDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    QStyleOptionViewItem item = option;
    initStyleOption(&item, index);
    const QStyle* style = item.widget ? item.widget->style() : QApplication::style();
    const int margin = style->pixelMetric(QStyle::PM_FocusFrameHMargin, nullptr, item.widget) + 1;
    const int room = style->subElementRect(QStyle::SE_ItemViewItemText, &item, item.widget).width() - 2 * margin;
    item.text = elided(QFontMetricsF(item.font), item.text, item.textElideMode, room);
    style->drawControl(QStyle::CE_ItemViewItem, &item, painter, item.widget);
}

} // namespace graft
