#include "ui/look/display_text.h"

#include "core/model/text.h"
#include "ui/look/theme.h"

namespace graft {

QString shown(std::string_view bytes) {
    constexpr qsizetype longest = 2000;
    const QString text = QString::fromStdString(printable(bytes));
    return text.size() > longest ? text.left(longest) + "…" : text;
}

QString asHtml(const QString& text) {
    return "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

QString asLabel(QString text) {
    return text.replace('&', "&&");
}

QString typeHtml(const onnx::TypeProto* type) {
    const Theme& theme = Theme::current();
    QString html = shown(typeName(type, true)).toHtmlEscaped() + " ";
    for (const TypePiece& piece : shapeOf(type) ? shapePieces(type) : std::vector<TypePiece>()) {
        // A zero-width space after each "×" lets a long shape wrap.
        const QString text = shown(piece.text).toHtmlEscaped().replace("×", "×&#8203;");
        html += piece.isSymbol ? "<i style='color:" + theme.symbol.name() + "'>" + text + "</i>" : text;
    }
    return "<span style='color:" + theme.dim.name() + "'>" + html + "</span>";
}

} // namespace graft
