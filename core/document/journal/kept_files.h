#pragma once

#include "core/io/file_copies.h"
#include "core/model/model.h"

#include <map>
#include <mutex>

namespace graft::journal {

/// The folder in which a journal keeps weights, as hard links where it can and else as copies. Safe to share between
/// threads.
///
/// It keeps all weights that would end with the process: those that edits made, and those of a file that has been
/// replaced. It also keeps the model's own files against other programs, where that costs next to nothing.
class KeptFiles {
public:
    /// Each weight lies in it at the same offset as in the original.
    struct Copy {
        /// In the folder.
        std::string name;
        FileStamp stamp;
        /// Empty if it holds the whole file.
        std::set<ByteRange> parts;
    };

    explicit KeptFiles(std::filesystem::path folder) : m_folder(std::move(folder)) {}

    /// Keeps the blobs from `first` on.
    void keep(const Model& model, BlobId first);
    /// Null if the blob is not kept.
    Shared<Copy> copyOf(const Blob& blob) const;
    /// Deletes the copies of files in which no blob of the model lies any more.
    void dropUnused(const Model& model);

private:
    using File = std::shared_ptr<const SourceFile>;

    std::filesystem::path newPath();
    bool link(const File& file);
    void copy(const File& file, std::set<ByteRange> parts);
    void add(const File& file, const std::filesystem::path& path, std::set<ByteRange> parts);

    std::filesystem::path m_folder;
    mutable std::mutex m_mutex;
    std::multimap<File, Shared<Copy>> m_copies;
    std::uint64_t m_nextName = 0;
};

} // namespace graft::journal
