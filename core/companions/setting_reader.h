#pragma once

#include "core/companions/companions.h"

#include <set>

namespace graft {

/// Looks settings up in what the user chose, and then in one source after another. It tells the companions of each
/// that it takes, so that the user can see them. A value of the wrong kind is an error that names it and its source.
class SettingReader {
public:
    SettingReader(const Companions& companions, std::initializer_list<Companions::File> files);

    /// It comes after the others. `name` is for the user.
    void addSource(std::string name, QJsonObject settings);

    /// Null if nothing sets it. This one does not count as taking it.
    QJsonValue peek(const char* name);
    QJsonValue take(const char* name);
    bool isChosenByUser(const char* name) const;

    bool flag(const char* name, bool otherwise = false);
    std::optional<double> number(const char* name);
    /// Throws if it lies outside the bounds.
    std::optional<std::int64_t> integer(const char* name, std::int64_t least = 0, std::int64_t most = INT32_MAX);
    std::string text(const char* name);
    /// A single number is a list of one.
    std::vector<double> numbers(const char* name);

    /// `cause` follows the setting and its value: "is not a size".
    [[noreturn]] void refuse(const char* name, std::string_view cause);
    /// Refuses the first setting of the file that is switched on, has not been looked up, and is not in `harmless`.
    void refuseOthers(Companions::File file, const QStringList& harmless);

private:
    struct Source {
        std::string name;
        QJsonObject settings;
    };

    const Source* sourceOf(const char* name) const;

    const Companions& m_companions;
    std::vector<Source> m_sources;
    std::set<std::string, std::less<>> m_lookedUp;
};

/// All that Graft acts on, and so all that a user can set.
std::span<const std::string_view> settingNames();

} // namespace graft
