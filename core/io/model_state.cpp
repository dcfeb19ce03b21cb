#include "core/io/model_state.h"

#include "core/base/error.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"

#include <QCryptographicHash>
#include <QJsonDocument>

namespace graft {

namespace {

std::filesystem::path fileFor(std::string_view kind, const std::filesystem::path& model) {
    const QByteArray path = QByteArray::fromStdString(std::filesystem::absolute(model).lexically_normal().string());
    return stateFolder(kind) /
           (QCryptographicHash::hash(path, QCryptographicHash::Sha256).toHex().left(32).toStdString() + ".json");
}

} // namespace

QJsonObject readModelState(std::string_view kind, const std::filesystem::path& model, int format) {
    try {
        const QJsonDocument json = QJsonDocument::fromJson(QByteArray::fromStdString(readFile(fileFor(kind, model))));
        return json["format"].toInt() == format ? json.object() : QJsonObject();
    } catch (const Error&) {
        return {}; // The model has not been looked at before.
    }
}

void writeModelState(std::string_view kind, const std::filesystem::path& model, int format, QJsonObject state) {
    state["format"] = format;
    state["model"] = pathText(model);
    writeFile(fileFor(kind, model), QJsonDocument(state).toJson(QJsonDocument::Compact).toStdString(),
              PendingFile::Kind::Private);
}

} // namespace graft
