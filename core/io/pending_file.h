#pragma once

#include "core/base/platform/audience.h"
#include "core/base/progress.h"
#include "core/model/blob.h"

#include <QTemporaryFile>

namespace graft {

/// A file that appears under its name whole or not at all, and obeys the thread's OutputGuard. Unlike QSaveFile it
/// replaces a link and does not write through it, which would change a file in someone's cache. A pipe or a device
/// cannot be replaced, so it is written to as the bytes come.
class PendingFile {
public:
    enum class Kind : std::uint8_t {
        /// It may not replace a file that the work has read.
        Output,
        /// A model that is saved over itself, which may.
        SameModel,
        /// A file that Graft keeps for itself, which only its owner may read.
        Private,
    };

    explicit PendingFile(std::filesystem::path target, Kind kind = Kind::Output);

    std::uint64_t size() const { return m_size; }
    void write(std::string_view bytes);
    /// `afterPiece` hears the size of each piece, and may throw to cancel.
    void copy(const Blob& blob, const std::function<void(std::uint64_t)>& afterPiece = {});

    /// Ends the writing, and returns the file as it will be after commit(). Null for a pipe or a device.
    std::shared_ptr<const SourceFile> finish();
    /// Syncs the bytes and renames the file over its target.
    void commit();
    /// In place of commit(): gives the file another name in the target's folder, unless that name is taken, and returns
    /// the file or null. Of any number of programs that ask for one name, one gets it.
    std::shared_ptr<const SourceFile> commitIfFree(const std::filesystem::path& path);

private:
    [[noreturn]] void refuse(const std::string& cause) const;
    void openStream();
    void sync();
    void renameTo(const std::filesystem::path& path);

    std::filesystem::path m_target;
    Audience m_audience;
    QTemporaryFile m_temporary;
    QFile m_stream;
    /// One of those two.
    QFile* m_file = &m_temporary;
    std::uint64_t m_size = 0;
};

/// Whether `path` leads to a pipe, a device, or an open file of this process, as /dev/stdout does.
bool isStream(const std::filesystem::path& path);

void writeFile(const std::filesystem::path& path, std::string_view bytes,
               PendingFile::Kind kind = PendingFile::Kind::Output);
/// Tells the thread's OutputGuard of the file.
std::string readFile(const std::filesystem::path& path);

} // namespace graft
