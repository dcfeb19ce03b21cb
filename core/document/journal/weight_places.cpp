#include "core/document/journal/weight_places.h"

#include "core/document/journal/entries.h"
#include "core/io/model_state.h"

namespace graft::journal {
namespace fs = std::filesystem;
namespace {

std::uint64_t sizeIn(const QJsonValue& value) {
    return static_cast<std::uint64_t>(value.toInteger());
}

} // namespace

qint64 PlaceWriter::numberOf(const Shared<BlobPatch>& patch, QJsonArray& newPatches) {
    std::vector<Shared<BlobPatch>> unwritten;
    for (Shared<BlobPatch> each = patch; each && !m_patches.contains(each); each = each->earlier)
        unwritten.push_back(each);
    for (const Shared<BlobPatch>& each : unwritten | std::views::reverse) {
        const qint64 number = std::ssize(m_patches) + 1;
        QJsonObject entry{{"number", number},
                          {"offset", static_cast<qint64>(each->offset)},
                          {"bytes", QString::fromLatin1(QByteArray::fromStdString(each->bytes).toHex())}};
        if (each->earlier)
            entry["earlier"] = m_patches.at(each->earlier);
        newPatches.append(entry);
        m_patches.emplace(each, number);
    }
    return m_patches.at(patch);
}

QJsonObject PlaceWriter::describe(const Model& model, BlobId first, const KeptFiles& kept) {
    QJsonArray patches;
    std::map<std::pair<const SourceFile*, Shared<KeptFiles::Copy>>, QJsonArray> byFile;
    for (BlobId id = first; id.index < model.blobCount(); ++id.index) {
        const Blob& blob = model.blob(id);
        QJsonObject entry{{"id", static_cast<qint64>(id.index)},
                          {"offset", static_cast<qint64>(blob.offset)},
                          {"length", static_cast<qint64>(blob.length)},
                          {"field", blob.field}};
        if (blob.location)
            entry["location"] = toStoredText(*blob.location);
        if (!blob.file)
            entry["problem"] = toStoredText(blob.problem);
        if (blob.patch)
            entry["patch"] = numberOf(blob.patch, patches);
        byFile[{blob.file.get(), kept.copyOf(blob)}].append(entry);
    }

    QJsonArray files;
    for (const auto& [place, blobs] : byFile) {
        const auto& [file, copy] = place;
        QJsonObject entry{{"blobs", blobs}};
        if (file)
            entry["file"] = toJson(file->path(), file->stamp());
        if (copy)
            entry["kept"] = toJson(copy->name, copy->stamp);
        files.append(entry);
    }
    return {{"patches", patches}, {"files", files}};
}

Shared<SourceFile> PlaceReader::open(const fs::path& path, const FileStamp& stamp) {
    Shared<SourceFile>& file = m_files[path];
    try {
        if (!file)
            file = std::make_shared<const SourceFile>(path);
    } catch (const Error&) {
        return nullptr;
    }
    return file->stamp() == stamp ? file : nullptr;
}

void PlaceReader::add(const QJsonObject& entry) {
    for (const QJsonValue patch : entry["patches"].toArray()) {
        const auto earlier = m_patches.find(patch["earlier"].toInteger());
        // The entry that held the earlier patch is damaged.
        if (earlier == m_patches.end() && !patch["earlier"].isUndefined())
            continue;
        const std::string bytes = QByteArray::fromHex(patch["bytes"].toString().toLatin1()).toStdString();
        m_patches[patch["number"].toInteger()] = std::make_shared<const BlobPatch>(
            sizeIn(patch["offset"]), bytes, earlier == m_patches.end() ? nullptr : earlier->second);
    }

    for (const QJsonValue place : entry["files"].toArray()) {
        const QJsonObject original = place["file"].toObject();
        const QJsonObject kept = place["kept"].toObject();
        Blob blob{.file = open(pathIn(original), stampIn(original))};
        if (!blob.file && !kept.isEmpty())
            blob.file = open(m_keptFolder / pathIn(kept).filename(), stampIn(kept));
        if (!blob.file) {
            const fs::path lost = pathIn(original).empty() ? m_keptFolder / pathIn(kept) : pathIn(original);
            blob.problem = formatted("{} has changed or gone since the edits were made, so the weights that were in it "
                                     "are lost.",
                                     lost.string());
        }
        for (const QJsonValue each : place["blobs"].toArray())
            addBlob(each.toObject(), blob);
    }
}

void PlaceReader::addBlob(const QJsonObject& entry, Blob blob) {
    blob.offset = sizeIn(entry["offset"]);
    blob.length = sizeIn(entry["length"]);
    blob.field = entry["field"].toInt();
    // A save may keep a reference to a data file that was missing all along, but never to one that has other bytes now.
    if (entry.contains("location") && (blob.file || entry.contains("problem")))
        blob.location = fromStoredText(entry["location"].toString());
    if (entry.contains("problem"))
        blob.problem = fromStoredText(entry["problem"].toString());
    if (entry.contains("patch")) {
        const auto patch = m_patches.find(entry["patch"].toInteger());
        if (patch == m_patches.end())
            return;
        blob.patch = patch->second;
    }
    // A later place is better, unless its file is lost and that of the earlier one is not.
    Blob& known = m_blobs[static_cast<std::uint32_t>(sizeIn(entry["id"]))];
    if (blob.file || !known.file)
        known = std::move(blob);
}

std::uint32_t PlaceReader::describedCount() const {
    std::uint32_t count = 0;
    while (m_blobs.contains(count))
        ++count;
    return count;
}

Model PlaceReader::blobs() const {
    Model model;
    for (const Blob& blob : m_blobs | std::views::values | std::views::take(describedCount()))
        model.addBlob(blob);
    return model;
}

} // namespace graft::journal
