#pragma once

#include "core/document/journal/kept_files.h"

#include <QJsonArray>
#include <QJsonObject>

namespace graft::journal {

// The "weights" entries of a journal, which say where the bytes of each blob lie. The bytes of a blob never change, so
// any entry for it will do whose file is still as it was.

class PlaceWriter {
public:
    /// Of the blobs from `first` on.
    QJsonObject describe(const Model& model, BlobId first, const KeptFiles& kept);

private:
    qint64 numberOf(const Shared<BlobPatch>& patch, QJsonArray& newPatches);

    /// The patches that have been written, numbered from 1.
    std::map<Shared<BlobPatch>, qint64> m_patches;
};

class PlaceReader {
public:
    explicit PlaceReader(std::filesystem::path keptFolder) : m_keptFolder(std::move(keptFolder)) {}

    /// Takes the entries in their order.
    void add(const QJsonObject& entry);
    /// How many blobs, counted from the first, the entries speak of.
    std::uint32_t describedCount() const;
    /// A model with those blobs and no records. A blob whose files have all changed has a problem that says so.
    Model blobs() const;

private:
    /// Null if it is gone or has another stamp.
    Shared<SourceFile> open(const std::filesystem::path& path, const FileStamp& stamp);
    void addBlob(const QJsonObject& entry, Blob blob);

    std::filesystem::path m_keptFolder;
    std::map<std::filesystem::path, Shared<SourceFile>> m_files;
    std::map<qint64, Shared<BlobPatch>> m_patches;
    std::map<std::uint32_t, Blob> m_blobs;
};

} // namespace graft::journal
