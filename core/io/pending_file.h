#pragma once

#include "core/model/progress.h"
#include "core/model/source_file.h"

#include <QTemporaryFile>

namespace graft {

/// A file that appears under its name whole or not at all. Unlike QSaveFile it replaces a link and does not write
/// through it, which would change a file in someone's cache.
class PendingFile {
public:
    explicit PendingFile(std::filesystem::path target);

    std::uint64_t size() const { return m_size; }
    void write(std::string_view bytes);
    /// `afterPiece` hears the size of each piece, and may throw to cancel.
    void copy(const SourceFile& source, std::uint64_t offset, std::uint64_t length,
              const std::function<void(std::uint64_t)>& afterPiece = {});
    /// Syncs the bytes and renames the file over its target.
    void commit();

private:
    [[noreturn]] void refuse(const std::string& cause) const;

    std::filesystem::path m_target;
    QTemporaryFile m_file;
    std::uint64_t m_size = 0;
    std::string m_buffer;
};

void writeFile(const std::filesystem::path& path, std::string_view bytes);
std::string readFile(const std::filesystem::path& path);

} // namespace graft
