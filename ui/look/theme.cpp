#include "ui/look/theme.h"

#include <QApplication>
#include <QFile>
#include <QPainter>
#include <QPalette>
#include <QProxyStyle>

namespace graft {
namespace {

const Theme* applied = nullptr;

/// Qt's own arrows, as in its file dialog, are black whatever the palette.
class ThemedArrows : public QProxyStyle {
public:
    ThemedArrows() : QProxyStyle("Fusion") {}

    QIcon standardIcon(StandardPixmap which, const QStyleOption* option, const QWidget* widget) const override {
        QIcon icon = QProxyStyle::standardIcon(which, option, widget);
        if (which != SP_ArrowBack && which != SP_ArrowForward && which != SP_FileDialogToParent)
            return icon;
        QPixmap arrow = icon.pixmap(32);
        QPainter painter(&arrow);
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(arrow.rect(), Theme::current().text);
        painter.end();
        return arrow;
    }
};

QString styleSheetOf(const Theme& theme) {
    QFile file(":/style.qss");
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    const std::initializer_list<std::pair<const char*, QColor>> colours{
        {"@canvas", theme.canvas}, {"@panel", theme.panel},         {"@raised", theme.raised}, {"@field", theme.field},
        {"@border", theme.border}, {"@outline", theme.outline},     {"@text", theme.text},     {"@dim", theme.dim},
        {"@accent", theme.accent}, {"@selection", theme.selection}, {"@symbol", theme.symbol}, {"@error", theme.error},
        {"@go", theme.go}};
    for (const auto& [name, colour] : colours)
        sheet.replace(name, colour.name());
    return sheet;
}

} // namespace

const Theme& Theme::dark() {
    static const Theme theme{.isDark = true,
                             .canvas = 0x1b1d22,
                             .panel = 0x23262d,
                             .raised = 0x30343d,
                             .field = 0x1b1d22,
                             .box = 0x2a2e37,
                             .border = 0x15171b,
                             .outline = 0x3d424e,
                             .text = 0xdfe2e8,
                             .dim = 0x959ca9,
                             .wire = 0x6f7785,
                             .accent = 0x5aa2ff,
                             .selection = 0x2b3c59,
                             .symbol = 0xe5c07b,
                             .error = 0xff6e8a,
                             .value = 0x74d69c,
                             .go = 0x2b7049,
                             .kinds = {0x5aa2ff, 0xf08368, 0x5fd08f, 0x4cc9d4, 0xb48cf2, 0xe887c0, 0x8b93a1, 0xd9b45f,
                                       0xb5cc5a, 0xf5a04a, 0xc9ccd4}};
    return theme;
}

const Theme& Theme::light() {
    static const Theme theme{.isDark = false,
                             .canvas = 0xf6f7f9,
                             .panel = 0xffffff,
                             .raised = 0xe9ebef,
                             .field = 0xf6f7f9,
                             .box = 0xffffff,
                             .border = 0xdcdfe5,
                             .outline = 0xc5cad3,
                             .text = 0x1f232b,
                             .dim = 0x656c79,
                             .wire = 0x8b93a1,
                             .accent = 0x1f6fe0,
                             .selection = 0xd9e7fc,
                             .symbol = 0x946200,
                             .error = 0xcf2f4f,
                             .value = 0x1a7f4b,
                             .go = 0x23824f,
                             .kinds = {0x2b7be8, 0xe05f3e, 0x26a060, 0x139dab, 0x8a56dd, 0xcc4f9a, 0x8b93a1, 0xbf9020,
                                       0x84a01c, 0xe07d12, 0x555b66}};
    return theme;
}

const Theme& Theme::current() {
    return applied ? *applied : dark();
}

void Theme::apply() const {
    if (applied == this)
        return;
    if (!std::exchange(applied, this)) {
        QApplication::setStyle(new ThemedArrows);
        QFont font = QApplication::font();
        font.setPointSizeF(std::max(font.pointSizeF(), 10.0));
        QApplication::setFont(font);
    }
    QPalette palette(raised, panel);
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                                           QPalette::HighlightedText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, dim);
    }
    palette.setColor(QPalette::Base, field);
    palette.setColor(QPalette::AlternateBase, panel);
    palette.setColor(QPalette::Highlight, selection);
    palette.setColor(QPalette::Accent, accent);
    palette.setColor(QPalette::Link, accent);
    palette.setColor(QPalette::PlaceholderText, dim);
    QApplication::setPalette(palette);
    qApp->setStyleSheet(styleSheetOf(*this));
}

} // namespace graft
