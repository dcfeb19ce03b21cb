#pragma once

#include "core/document/saved_file.h"

#include <QByteArray>
#include <QJsonObject>

namespace graft::journal {

// The lines of a journal, which docs/files.md describes. Each has a checksum, so damage is never taken for an edit.

constexpr int formatVersion = 2;

struct Entry {
    QByteArray kind;
    QByteArray payload;
};

/// With its line end.
QByteArray toLine(const Entry& entry);
/// `line` has no line end. None if it is damaged.
std::optional<Entry> fromLine(const QByteArray& line);

QByteArray toPayload(const QJsonObject& object);
QJsonObject objectIn(const QByteArray& payload);

/// A file's path and stamp. The path is stored byte for byte.
QJsonObject toJson(const std::filesystem::path& path, const FileStamp& stamp);
std::filesystem::path pathIn(const QJsonObject& file);
FileStamp stampIn(const QJsonObject& file);

QJsonObject toJson(const SavedFile& saved);
SavedFile savedFileIn(const QJsonObject& object);

// What belongs to the journal ID.journal lies beside it.

QString lockOf(const std::filesystem::path& journal);
std::filesystem::path keptFolderOf(const std::filesystem::path& journal);
/// Removes the journal and its kept files.
void removeFilesOf(const std::filesystem::path& journal);

} // namespace graft::journal
