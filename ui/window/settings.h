#pragma once

#include <QSettings>

namespace graft {

/// The user's preferences, the window's layout and the recent files.
class Settings : public QSettings {
public:
    Settings() : QSettings(QSettings::IniFormat, QSettings::UserScope, "graft", "graft") {}

    /// Newest first.
    QStringList recentFiles() const { return value("recentFiles").toStringList(); }

    void addRecentFile(const QString& path) {
        constexpr qsizetype kept = 10;
        QStringList files = recentFiles();
        files.removeAll(path);
        files.prepend(path);
        setValue("recentFiles", files.mid(0, kept));
    }
};

} // namespace graft
