#include "core/io/scratch_folder.h"

#include "core/base/error.h"
#include "core/io/state_folder.h"

#include <QDir>
#include <QStandardPaths>

namespace graft {
namespace {

namespace fs = std::filesystem;

/// The subfolder of the cache for each purpose.
constexpr std::array<std::string_view, 2> cacheNames{"runs", "optimised"};
constexpr std::string_view folderPrefix = "graft-scratch-";
/// A file and not the folder itself is locked, because only that holds across the machines that share a home folder.
constexpr std::string_view lockName = "graft-lock";

/// Unlike a loop over a directory_iterator, this never throws.
std::vector<fs::path> entriesOf(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator(); next.increment(error))
        entries.push_back(next->path());
    return entries;
}

/// The lock goes last, so that a removal which is cut short is taken up again.
void removeFolder(const fs::path& folder) {
    std::error_code ignored;
    for (const fs::path& entry : entriesOf(folder))
        if (entry.filename() != lockName)
            fs::remove_all(entry, ignored);
    if (entriesOf(folder).size() <= 1)
        fs::remove_all(folder, ignored);
}

/// Returns whether the folder has a lock at all.
bool removeIfLockIsFree(const fs::path& folder) {
    const LockFile lock(folder / lockName, LockFile::IfAbsent::Fail);
    if (lock.error())
        return lock.error() != std::errc::no_such_file_or_directory;
    if (lock.tryLock())
        removeFolder(folder);
    return true;
}

void removeIfAbandoned(const fs::path& folder) {
    if (!isOwnFolder(folder) || removeIfLockIsFree(folder))
        return;
    // A folder with no lock is just being made, or is that of an older Graft, which may still be running.
    constexpr std::chrono::days longestUnlockedUse(1);
    std::error_code error;
    const fs::file_time_type changed = fs::last_write_time(folder, error);
    if (!error && fs::file_time_type::clock::now() - changed > longestUnlockedUse)
        removeFolder(folder);
}

} // namespace

ScratchFolder::ScratchFolder(Purpose purpose) {
    const fs::path cache = cacheFolder(cacheNames.at(std::to_underlying(purpose)));
    if (!createIn(cache))
        return;
    const fs::path temporary = toPath(QDir::tempPath());
    if (const std::error_code error = createIn(temporary))
        fail("Cannot make a folder for scratch files in {} or in {}: {}.", cache.string(), temporary.string(),
             error.message());
}

ScratchFolder::~ScratchFolder() {
    removeFolder(m_path);
    m_lock.reset();
    // A network file system keeps a removed file under another name for as long as it is open.
    std::error_code ignored;
    fs::remove(m_path, ignored);
}

std::error_code ScratchFolder::createIn(const fs::path& parent) {
    std::error_code error;
    const fs::path base = fs::canonical(parent, error);
    while (!error) {
        const auto created = createUniqueFolder(base / folderPrefix);
        if (!created)
            return created.error();
        m_path = *created;
        const LockFile& lock = m_lock.emplace(m_path / lockName, LockFile::IfAbsent::Create);
        if (lock.error()) {
            fs::remove(m_path, error);
            return lock.error();
        }
        // Where the file system has no locks this fails, and so it does for any Graft that would remove the folder.
        lock.lock();
        // A Graft that has just started may have taken the lock first, and removed the folder.
        if (fs::exists(m_path / lockName, error))
            break;
    }
    return error;
}

void removeAbandonedScratch() {
    // Not through cacheFolder(), which would make folders for a command that needs none.
    const fs::path cache = toPath(QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation)) / "graft";
    for (const std::string_view name : cacheNames)
        for (const fs::path& folder : entriesOf(cache / name))
            removeIfAbandoned(folder);
    for (const fs::path& folder : entriesOf(toPath(QDir::tempPath())))
        if (folder.filename().native().starts_with(folderPrefix) && isOwnFolder(folder))
            removeIfLockIsFree(folder);
}

void removeWhenAbandoned(const fs::path& folder) {
    const LockFile lock(folder / lockName, LockFile::IfAbsent::Fail);
    if (!lock.error() && lock.lock())
        removeFolder(folder);
}

} // namespace graft
