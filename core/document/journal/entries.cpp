#include "core/document/journal/entries.h"

#include "core/io/model_state.h"
#include "core/io/state_folder.h"

#include <QCryptographicHash>
#include <QJsonDocument>

namespace graft::journal {
namespace fs = std::filesystem;
namespace {

constexpr qsizetype checksumLength = 8;

QByteArray checksumOf(QByteArrayView text) {
    return QCryptographicHash::hash(text, QCryptographicHash::Md5).toHex().left(checksumLength);
}

} // namespace

QByteArray toLine(const Entry& entry) {
    const QByteArray text = entry.kind + ' ' + entry.payload;
    return checksumOf(text) + ' ' + text + '\n';
}

std::optional<Entry> fromLine(const QByteArray& line) {
    const QByteArray text = line.mid(checksumLength + 1);
    const qsizetype kindEnd = text.indexOf(' ');
    if (kindEnd < 0 || !line.startsWith(checksumOf(text) + ' '))
        return std::nullopt;
    return Entry{text.left(kindEnd), text.mid(kindEnd + 1)};
}

QByteArray toPayload(const QJsonObject& object) {
    return QJsonDocument(object).toJson(QJsonDocument::Compact);
}

QJsonObject objectIn(const QByteArray& payload) {
    return QJsonDocument::fromJson(payload).object();
}

QJsonObject toJson(const fs::path& path, const FileStamp& stamp) {
    return {{"path", toStoredText(path.native())},
            {"size", static_cast<qint64>(stamp.size)},
            {"modifiedNs", static_cast<qint64>(stamp.modifiedNs)}};
}

fs::path pathIn(const QJsonObject& file) {
    return fromStoredText(file["path"].toString());
}

FileStamp stampIn(const QJsonObject& file) {
    return {static_cast<std::uint64_t>(file["size"].toInteger()), file["modifiedNs"].toInteger()};
}

QJsonObject toJson(const SavedFile& saved) {
    QJsonObject object = toJson(saved.path, saved.stamp);
    if (saved.step)
        object["step"] = static_cast<qint64>(*saved.step);
    return object;
}

SavedFile savedFileIn(const QJsonObject& object) {
    SavedFile saved{pathIn(object), stampIn(object), std::nullopt};
    if (object.contains("step"))
        saved.step = static_cast<StepSerial>(object["step"].toInteger());
    return saved;
}

QString lockOf(const fs::path& journal) {
    return pathText(journal) + ".lock";
}

fs::path keptFolderOf(const fs::path& journal) {
    return journal.native() + ".files";
}

void removeFilesOf(const fs::path& journal) {
    std::error_code ignored;
    fs::remove(journal, ignored);
    fs::remove_all(keptFolderOf(journal), ignored);
}

} // namespace graft::journal
