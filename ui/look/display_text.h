#pragma once

#include "core/model/type_text.h"

#include <QString>

namespace graft {

// Qt reads markup into many strings. Text from a model or a user goes through one of these, so that it stays text.

/// A name on one line, cut if it is absurdly long.
QString toDisplayText(std::string_view bytes);
/// For tooltips and rich labels.
QString asHtml(const QString& text);
/// For menus, tabs and buttons, where "&" marks a shortcut.
QString asLabel(QString text);
/// The shape. In a long one, the names of sizes are shortened.
std::vector<TypePiece> shortShapePieces(const onnx::TypeProto* type);
/// "f32 batch×3", dim, with symbols in their colour.
/// With `links`, each dimension is one, to the number of its axis.
QString typeHtml(const onnx::TypeProto* type, bool links = false);

} // namespace graft
