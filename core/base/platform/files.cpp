#include "core/base/platform/files.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <cstdio>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace graft {
namespace fs = std::filesystem;

namespace {

std::error_code lastError() {
    return {errno, std::generic_category()};
}

} // namespace

std::string systemError() {
    return lastError().message();
}

bool isWritable(const fs::path& path) {
    return ::access(path.c_str(), W_OK) == 0;
}

bool isNullDevice(const fs::path& path) {
    return path == "/dev/null";
}

bool isOwnFolder(const fs::path& path) {
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid();
}

bool syncFile(int descriptor) {
    return ::fsync(descriptor) == 0;
}

void syncFolder(const fs::path& folder) {
    const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    ::fsync(descriptor);
    ::close(descriptor);
}

std::optional<int> ownDescriptorAt(fs::path path) {
    constexpr int maxLinks = 40;
    std::error_code unreachable;
    for (int links = 0; links < maxLinks && fs::is_symlink(path, unreachable); ++links) {
        const fs::path folder = fs::absolute(path).parent_path();
        if (fs::equivalent(folder, "/proc/self/fd", unreachable))
            return parseNumber<int>(path.filename().string());
        path = folder / fs::read_symlink(path, unreachable);
    }
    return std::nullopt;
}

int openStreamForWriting(const fs::path& path) {
    const std::optional<int> own = ownDescriptorAt(path);
    if (!own)
        return ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    // What has been printed comes first. Opening the path anew would write over it where the output is a file.
    std::fflush(stdout);
    return ::fcntl(*own, F_DUPFD_CLOEXEC, 0);
}

bool createIfAbsent(const fs::path& path) {
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0 && errno == EEXIST)
        return false;
    if (descriptor < 0)
        fail("Cannot write {}: {}.", path.string(), systemError());
    ::close(descriptor);
    return true;
}

std::expected<fs::path, std::error_code> createUniqueFolder(const fs::path& prefix) {
    std::string name = prefix.string() + "XXXXXX";
    if (!::mkdtemp(name.data()))
        return std::unexpected(lastError());
    return name;
}

LockFile::LockFile(const fs::path& path, IfAbsent ifAbsent) {
    const int creation = ifAbsent == IfAbsent::Create ? O_CREAT : 0;
    m_descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | creation, S_IRUSR | S_IWUSR);
    if (m_descriptor < 0)
        m_error = lastError();
}

LockFile::~LockFile() {
    if (m_descriptor >= 0)
        ::close(m_descriptor);
}

bool LockFile::lock() const {
    while (::flock(m_descriptor, LOCK_EX) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

bool LockFile::tryLock() const {
    return ::flock(m_descriptor, LOCK_EX | LOCK_NB) == 0;
}

} // namespace graft
