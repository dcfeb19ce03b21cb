#include "ui/look/theme_choice.h"

#include "ui/look/settings.h"
#include "ui/look/theme.h"

#include <QGuiApplication>
#include <QStyleHints>

namespace graft {

QString chosenTheme() {
    return Settings().value("theme", "System").toString();
}

void chooseTheme(const QString& name) {
    Settings().setValue("theme", name);
}

void applyChosenTheme() {
    const bool isDesktopLight = QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Light;
    const bool isLight = chosenTheme() == "System" ? isDesktopLight : chosenTheme() == "Light";
    const Theme& theme = isLight ? Theme::light() : Theme::dark();
    theme.apply();
}

} // namespace graft
