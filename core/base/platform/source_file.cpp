#include "core/base/platform/source_file.h"

#include "core/base/error.h"
#include "core/base/platform/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace graft {
namespace {

FileStamp stampOf(const struct stat& status) {
    constexpr std::int64_t nsPerSecond = 1'000'000'000;
    return {static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec * nsPerSecond + status.st_mtim.tv_nsec};
}

} // namespace

// O_NONBLOCK: opening a named pipe must not wait for a writer.
SourceFile::SourceFile(const std::filesystem::path& path)
    : m_descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    takeStatus(path);
    std::error_code gone;
    m_path = std::filesystem::canonical(path, gone);
}

SourceFile::SourceFile(int descriptor, std::filesystem::path path)
    : m_path(std::move(path)), m_descriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) {
    takeStatus(m_path);
}

void SourceFile::takeStatus(const std::filesystem::path& name) {
    if (m_descriptor < 0)
        fail("Cannot open {}: {}.", name.string(), systemError());
    struct stat status{};
    if (::fstat(m_descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(m_descriptor);
        fail("Cannot open {}: it is {}.", name.string(), S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    m_stamp = stampOf(status);
    m_device = status.st_dev;
    m_inode = status.st_ino;
}

SourceFile::~SourceFile() {
    ::close(m_descriptor);
}

bool SourceFile::intact() const {
    struct stat status{};
    return ::fstat(m_descriptor, &status) == 0 && stampOf(status) == m_stamp;
}

bool SourceFile::isAt(const std::filesystem::path& path) const {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 && status.st_dev == m_device && status.st_ino == m_inode;
}

bool SourceFile::hasName() const {
    struct stat status{};
    return ::fstat(m_descriptor, &status) == 0 && status.st_nlink > 0;
}

bool SourceFile::linkAs(const std::filesystem::path& path) const {
    const std::string openFile = formatted("/proc/self/fd/{}", m_descriptor);
    return ::linkat(AT_FDCWD, openFile.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void SourceFile::requireIntact() const {
    if (!intact())
        fail("Another program has rewritten {} since it was opened, so the weights in it are lost. "
             "Reload the model to go on with the new file.",
             m_path.string());
}

void SourceFile::read(std::uint64_t offset, char* into, std::size_t length) const {
    while (length > 0) {
        const ssize_t got = ::pread(m_descriptor, into, length, static_cast<off_t>(offset));
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0) {
            const std::string cause = got < 0 ? systemError() : "it ends too early";
            requireIntact();
            fail("Cannot read {}: {}.", m_path.string(), cause);
        }
        into += got;
        offset += static_cast<std::uint64_t>(got);
        length -= static_cast<std::size_t>(got);
    }
    requireIntact();
}

} // namespace graft
