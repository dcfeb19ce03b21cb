#pragma once

#include "core/base/platform/files.h"

#include <filesystem>

namespace graft {

/// A folder that only its owner can read, for files that are worth nothing once Graft has ended. It goes with this
/// object. While that lives it holds a lock, which the system releases however the process ends, and by which
/// removeAbandonedScratch() tells the folders of a killed Graft from those of a living one.
class ScratchFolder {
public:
    enum class Purpose : std::uint8_t { Run, OptimisedModels };

    /// In the cache, since the temporary folder is often in memory. A machine with no home folder has only the latter.
    explicit ScratchFolder(Purpose purpose);
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    /// It is canonical.
    const std::filesystem::path& path() const { return m_path; }

private:
    std::error_code createIn(const std::filesystem::path& parent);

    std::filesystem::path m_path;
    std::optional<LockFile> m_lock;
};

/// Removes the scratch folders of this user that no living Graft holds. What cannot be removed is left for next time.
void removeAbandonedScratch();

/// Removes a scratch folder once the Graft that made it has ended. It leaves alone any other folder.
void removeWhenAbandoned(const std::filesystem::path& folder);

} // namespace graft
