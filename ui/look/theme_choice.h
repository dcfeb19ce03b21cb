#pragma once

#include <QString>

namespace graft {

// Which theme the user has chosen: "System", "Light" or "Dark".

QString chosenTheme();
/// Remembers the choice. It does not apply it.
void chooseTheme(const QString& name);
void applyChosenTheme();

} // namespace graft
