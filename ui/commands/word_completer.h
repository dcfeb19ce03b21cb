#pragma once

#include <QStringList>

#include <functional>

class QLineEdit;

namespace graft {

/// Offers the names that hold what is being typed: the whole text, or if the field `hasWords` its last, which is then
/// quoted as it needs. `names` is told whether that is the first word.
void completeWords(QLineEdit& field, bool hasWords, std::function<QStringList(bool isFirst)> names);

} // namespace graft
