#include "core/io/data_ledger.h"

#include "core/io/state_folder.h"
#include "core/model/format.h"

#include <QCryptographicHash>
#include <QFile>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSaveFile>

namespace graft {
namespace fs = std::filesystem;
namespace {

/// Changes whenever the file is rewritten or replaced.
QString version(const fs::path& path) {
    std::error_code absent;
    return QString::fromStdString(
        formatted("{} {}", fs::file_size(path, absent), fs::last_write_time(path, absent).time_since_epoch().count()));
}

} // namespace

DataLedger::DataLedger(const fs::path& model) : m_model(model) {
    const QByteArray key = QCryptographicHash::hash(model.native(), QCryptographicHash::Sha1).toHex();
    m_record = stateFolder("data-files") / (key.toStdString() + ".json");
    QFile file(m_record);
    const QJsonObject record =
        file.open(QIODevice::ReadOnly) ? QJsonDocument::fromJson(file.readAll()).object() : QJsonObject();
    if (record["model"] != version(model))
        return;
    const QJsonObject files = record["files"].toObject();
    for (const QString& name : files.keys())
        if (files[name] == version(toPath(name)))
            m_owned.push_back(toPath(name));
}

void DataLedger::update(const std::vector<fs::path>& kept, const std::vector<fs::path>& written) {
    // The model is saved by now. A failure here only leaves a file behind.
    std::error_code ignored;
    QJsonObject files;
    for (const fs::path& path : written)
        files[pathText(path)] = version(path);
    for (const fs::path& path : m_owned) {
        if (std::ranges::contains(kept, path))
            files[pathText(path)] = version(path);
        else
            fs::remove(path, ignored);
    }
    if (files.isEmpty()) {
        fs::remove(m_record, ignored);
        return;
    }
    QSaveFile file(pathText(m_record));
    if (file.open(QIODevice::WriteOnly)) {
        file.write(QJsonDocument(QJsonObject{{"model", version(m_model)}, {"files", files}}).toJson());
        file.commit();
    }
}

} // namespace graft
