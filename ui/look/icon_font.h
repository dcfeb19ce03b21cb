#pragma once

#include <QFont>

namespace graft {

// Icons are letters of the font Codicons, so they take the color of the text and are sharp at any scale.

QFont iconFont();
/// The letter for an icon such as "save". Throws for a name that the font does not have.
QString iconLetter(const QString& name);

} // namespace graft
