#pragma once

#include <QSettings>

namespace graft {

/// The user's preferences, the window's layout and the recent files.
class Settings : public QSettings {
public:
    Settings() : QSettings(QSettings::IniFormat, QSettings::UserScope, "graft", "graft") {}

    /// Newest first.
    QStringList recent(const char* list) const { return value(list).toStringList(); }
    QStringList recentFiles() const { return recent("recentFiles"); }
    void addRecentFile(const QString& path) { addRecent("recentFiles", path); }

    void addRecent(const char* list, const QString& path) {
        constexpr qsizetype kept = 10;
        QStringList files = recent(list);
        files.removeAll(path);
        files.prepend(path);
        setValue(list, files.mid(0, kept));
    }
};

} // namespace graft
