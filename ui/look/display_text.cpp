#include "ui/look/display_text.h"

#include "core/base/text.h"
#include "core/formula/formula.h"
#include "ui/look/theme.h"

#include <onnx/onnx_pb.h>

namespace graft {

namespace {

/// Takes off the "_size" and "_length" that exporters end the names of sizes with, and writes "seq" for "sequence".
void shortenNames(std::string& text) {
    for (const std::string_view ending : {"_size", "_length", "uence"}) {
        for (std::size_t at = text.find(ending, 1); at != std::string::npos; at = text.find(ending, at + 1)) {
            const std::size_t end = at + ending.size();
            const bool endsName = end == text.size() || !isIdentifier("_" + text.substr(end, 1));
            const bool isKnownWord = ending.starts_with('_') || std::string_view(text).substr(0, at).ends_with("seq");
            if (endsName && isKnownWord)
                text.erase(at, ending.size());
        }
    }
}

bool isLongShape(const std::vector<TypePiece>& pieces) {
    constexpr std::size_t longestKept = 24;
    std::size_t length = 0;
    for (const TypePiece& piece : pieces)
        length += piece.text.size();
    return length > longestKept;
}

} // namespace

std::vector<TypePiece> shortShapePieces(const onnx::TypeProto* type) {
    std::vector<TypePiece> pieces = shapePieces(type);
    if (isLongShape(pieces))
        for (TypePiece& piece : pieces)
            shortenNames(piece.text);
    return pieces;
}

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
    const bool isLong = isLongShape(shapePieces(type));
    if (shape && shape->dim().empty())
        html += "scalar";
    for (int axis = 0; shape && axis < shape->dim_size(); ++axis) {
        TypePiece piece = dimPiece(*shape, axis);
        if (isLong)
            shortenNames(piece.text);
        // A zero-width space after each "×" lets a long shape wrap.
        html += QString("%1<a %2 style='text-decoration:none; color:%3; font-style:%4'>%5</a>")
                    .arg(axis > 0 ? "×&#8203;" : "", links ? QString("href='%1'").arg(axis) : QString(),
                         (piece.isSymbol ? theme.symbol : theme.dim).name(), piece.isSymbol ? "italic" : "normal",
                         toDisplayText(piece.text).toHtmlEscaped());
    }
    return "<span style='color:" + theme.dim.name() + "'>" + html + "</span>";
}

} // namespace graft
