#pragma once

#include "core/model/type_text.h"

#include <QStyledItemDelegate>

namespace graft {

/// Draws a row of a list as a name on the left and a dim detail on the right, or as the heading of a section.
class TwoSidedDelegate : public QStyledItemDelegate {
public:
    enum Role : std::uint16_t {
        /// A QString, or a std::vector<TypePiece>.
        Detail = Qt::UserRole + 100,
        IsHeading,
        /// A QColor for a bar in front of the name.
        Accent,
        /// A QString that stands dim under the name.
        SecondLine,
        /// True if the detail is left out where the name needs the room.
        IsNameFirst,
    };

    using QStyledItemDelegate::QStyledItemDelegate;
    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

struct Theme;

/// Draws a shape from the left of `area`, eliding it, with symbols in italics and their own colour.
void drawPieces(QPainter& painter, const QRectF& area, const std::vector<TypePiece>& pieces, const QFont& font,
                const Theme& theme);
double widthOfPieces(const std::vector<TypePiece>& pieces, const QFont& font);

} // namespace graft
