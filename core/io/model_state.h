#pragma once

#include <QJsonObject>

#include <filesystem>

namespace graft {

// What Graft remembers of one model: a JSON file in a subfolder of the state folder, named after the model's path.

/// Empty if there is none of that format.
QJsonObject readModelState(std::string_view kind, const std::filesystem::path& model, int format);
void writeModelState(std::string_view kind, const std::filesystem::path& model, int format, QJsonObject state);

/// Names are bytes, which Latin-1 carries whatever they are.
inline QString stored(std::string_view bytes) {
    return QString::fromLatin1(bytes);
}

inline std::string bytesOf(const QString& text) {
    return text.toLatin1().toStdString();
}

} // namespace graft
