#include "ui/look/display_text.h"

#include "core/base/text.h"
#include "ui/look/theme.h"

#include <onnx/onnx_pb.h>

namespace graft {

QString toDisplayText(std::string_view bytes) {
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

QString typeHtml(const onnx::TypeProto* type, bool links) {
    const Theme& theme = Theme::current();
    QString html = toDisplayText(typeName(type, true)).toHtmlEscaped() + " ";
    const onnx::TensorShapeProto* shape = shapeOf(type);
    if (shape && shape->dim().empty())
        html += "scalar";
    for (int axis = 0; shape && axis < shape->dim_size(); ++axis) {
        const TypePiece piece = dimPiece(*shape, axis);
        // A zero-width space after each "×" lets a long shape wrap.
        html += QString("%1<a %2 style='text-decoration:none; color:%3; font-style:%4'>%5</a>")
                    .arg(axis > 0 ? "×&#8203;" : "", links ? QString("href='%1'").arg(axis) : QString(),
                         (piece.isSymbol ? theme.symbol : theme.dim).name(), piece.isSymbol ? "italic" : "normal",
                         toDisplayText(piece.text).toHtmlEscaped());
    }
    return "<span style='color:" + theme.dim.name() + "'>" + html + "</span>";
}

} // namespace graft
