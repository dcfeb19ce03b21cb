#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

namespace graft {

/// Tells one version of a file from another.
struct FileStamp {
    std::uint64_t size = 0;
    std::int64_t modifiedNs = 0;
    bool operator==(const FileStamp&) const = default;
};

/// A file that weights are read from. It stays open, so its bytes outlive a rename over its path. It is read and
/// never mapped, because a program that rewrites a mapped file kills the reader. Safe to share between threads.
class SourceFile {
public:
    explicit SourceFile(const std::filesystem::path& path);
    /// Reads the file that `descriptor` has open. That file will get the name `path`, or none if `path` is empty.
    SourceFile(int descriptor, std::filesystem::path path);
    ~SourceFile();
    SourceFile(const SourceFile&) = delete;
    SourceFile& operator=(const SourceFile&) = delete;

    /// Absolute, with links resolved.
    const std::filesystem::path& path() const { return m_path; }
    const FileStamp& stamp() const { return m_stamp; }
    std::uint64_t size() const { return m_stamp.size; }

    /// False once another program has written into the file.
    bool intact() const;
    /// Whether `path` leads to this very file.
    bool isAt(const std::filesystem::path& path) const;
    /// False once the file has been deleted or replaced, and for one that never had a name.
    bool hasName() const;
    /// Gives the file a further name, as a hard link. False where the system cannot.
    bool linkAs(const std::filesystem::path& path) const;

    /// Both throw if the file is no longer intact.
    void read(std::uint64_t offset, char* into, std::size_t length) const;
    void requireIntact() const;

private:
    void takeStatus(const std::filesystem::path& name);

    std::filesystem::path m_path;
    int m_descriptor = -1;
    FileStamp m_stamp;
    std::uint64_t m_device = 0;
    std::uint64_t m_inode = 0;
};

} // namespace graft
