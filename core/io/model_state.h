#pragma once

#include <QJsonObject>

#include <filesystem>

namespace graft {

// What Graft remembers of one model: a JSON file in a subfolder of the state folder, named after the model's path.

/// Empty if there is none of that format.
QJsonObject readModelState(std::string_view kind, const std::filesystem::path& model, int format);
void writeModelState(std::string_view kind, const std::filesystem::path& model, int format, QJsonObject state);

/// A name in a model is bytes, which need not be UTF-8. JSON holds it as Latin-1 text, which carries any bytes.
inline QString toStoredText(std::string_view bytes) {
    return QString::fromLatin1(bytes);
}

inline std::string fromStoredText(const QString& text) {
    return text.toLatin1().toStdString();
}

} // namespace graft
