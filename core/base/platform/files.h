#pragma once

#include <expected>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

namespace graft {

// What Graft needs of files beyond std::filesystem and QFile. A descriptor is what QFile::handle() gives.

/// The system's words for why its last call failed.
std::string systemError();

bool isWritable(const std::filesystem::path& path);
/// Whether the path is that of the device which reads as empty. Git passes it for a file that is new or gone.
bool isNullDevice(const std::filesystem::path& path);
/// Whether it is a folder of this user's. A link to one does not count, since another user may have planted it.
bool isOwnFolder(const std::filesystem::path& path);

/// Waits until the file's bytes are on the disk. False if they could not be written.
bool syncFile(int descriptor);
/// Makes a rename in the folder survive a power cut, where the file system can.
void syncFolder(const std::filesystem::path& folder);

/// The open file of this process that the path stands for, as /dev/stdout stands for standard output.
std::optional<int> ownDescriptorAt(std::filesystem::path path);
/// Opens a pipe, a device or an open file of this process for writing. Returns a new descriptor, or -1.
int openStreamForWriting(const std::filesystem::path& path);

/// Makes an empty file that only its owner can read. False if the name is taken. Throws for any other failure.
bool createIfAbsent(const std::filesystem::path& path);
/// Makes a folder that only its owner can read. Its path is `prefix` with random letters after it.
std::expected<std::filesystem::path, std::error_code> createUniqueFolder(const std::filesystem::path& prefix);

/// An open file that this process can lock. The system releases the lock however the process ends.
class LockFile {
public:
    enum class IfAbsent : std::uint8_t { Create, Fail };

    LockFile(const std::filesystem::path& path, IfAbsent ifAbsent);
    ~LockFile();
    LockFile(const LockFile&) = delete;
    LockFile& operator=(const LockFile&) = delete;

    /// Why the file could not be opened, if it could not.
    const std::error_code& error() const { return m_error; }
    /// Waits while another process has the lock. False where the file system has no locks.
    bool lock() const;
    /// Does not wait.
    bool tryLock() const;

private:
    int m_descriptor = -1;
    std::error_code m_error;
};

} // namespace graft
