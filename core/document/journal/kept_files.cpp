#include "core/document/journal/kept_files.h"

#include "core/io/external_data.h"

namespace graft::journal {
namespace fs = std::filesystem;
namespace {

/// The files of a model are copied if they have no more than this together, which takes a few milliseconds. Only a
/// copy outlasts a program that writes into the file itself, as onnx.save does.
constexpr std::uint64_t largestModelCopied = std::uint64_t{32} << 20;

struct Need {
    std::set<ByteRange> parts;
    bool isDataFile = false;
};

} // namespace

void KeptFiles::keep(const Model& model, BlobId first) {
    std::map<File, Need> needs;
    for (BlobId id = first; id.index < model.blobCount(); ++id.index) {
        const Blob& blob = model.blob(id);
        if (!blob.file || copyOf(blob))
            continue;
        Need& need = needs[blob.file];
        need.parts.insert({blob.offset, blob.length});
        need.isDataFile = need.isDataFile || blob.location;
    }
    std::erase_if(needs, [](const auto& need) { return !need.first->intact(); });
    std::uint64_t totalSize = 0;
    for (const File& file : needs | std::views::keys)
        totalSize += file->size();

    for (auto& [file, need] : needs) {
        const bool isOurs = file->path().empty() || liesIn(file->path(), m_folder.parent_path());
        const bool isGone = !file->isAt(file->path());
        if (!isOurs && totalSize <= largestModelCopied) {
            copy(file, {});
            continue;
        }
        // ONNX refuses to read a data file that has a second hard link.
        const bool mayLink = isOurs || !need.isDataFile;
        if (mayLink && link(file))
            continue;
        if (isOurs || isGone)
            copy(file, std::move(need.parts));
    }
}

fs::path KeptFiles::newPath() {
    std::error_code error;
    if (fs::create_directory(m_folder, error))
        fs::permissions(m_folder, fs::perms::owner_all, error);
    const std::scoped_lock lock(m_mutex);
    return m_folder / std::to_string(m_nextName++);
}

bool KeptFiles::link(const File& file) {
    const fs::path path = newPath();
    if (!file->linkAs(path))
        return false;
    add(file, path, {});
    return true;
}

void KeptFiles::copy(const File& file, std::set<ByteRange> parts) {
    const fs::path path = newPath();
    try {
        writeCopy(*file, parts.empty() ? std::set<ByteRange>{{0, file->size()}} : parts, path);
    } catch (const Error&) {
        std::error_code absent;
        fs::remove(path, absent);
        throw;
    }
    add(file, path, std::move(parts));
}

void KeptFiles::add(const File& file, const fs::path& path, std::set<ByteRange> parts) {
    Copy added{path.filename().string(), SourceFile(path).stamp(), std::move(parts)};
    const std::scoped_lock lock(m_mutex);
    m_copies.emplace(file, share(std::move(added)));
}

Shared<KeptFiles::Copy> KeptFiles::copyOf(const Blob& blob) const {
    const std::scoped_lock lock(m_mutex);
    const auto [first, last] = m_copies.equal_range(blob.file);
    for (const auto& [file, kept] : std::ranges::subrange(first, last))
        if (kept->parts.empty() || kept->parts.contains({blob.offset, blob.length}))
            return kept;
    return nullptr;
}

void KeptFiles::dropUnused(const Model& model) {
    std::set<File> used;
    for (BlobId id{0}; id.index < model.blobCount(); ++id.index)
        used.insert(model.blob(id).file);
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_copies, [&](const auto& entry) {
        if (used.contains(entry.first))
            return false;
        std::error_code absent;
        fs::remove(m_folder / entry.second->name, absent);
        return true;
    });
}

} // namespace graft::journal
