#pragma once

#include <QFontMetricsF>
#include <QStyledItemDelegate>

namespace graft {

/// As QFontMetricsF::elidedText(), but a cut at the end never falls inside a number, since what is left of one reads as
/// another number.
QString elided(const QFontMetricsF& metrics, const QString& text, Qt::TextElideMode mode, double width);

/// Draws the items of a view with their texts cut by elided().
class ElidingDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

} // namespace graft
