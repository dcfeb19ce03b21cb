#include "core/base/platform/audience.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace graft {
namespace {

constexpr const char* accessList = "system.posix_acl_access";
constexpr auto sameOwner = static_cast<uid_t>(-1);

mode_t newFileMode() {
    static const mode_t mask = [] {
        const mode_t current = ::umask(S_IRWXG | S_IRWXO);
        ::umask(current);
        return current;
    }();
    return DEFFILEMODE & ~mask;
}

/// Returns the mode that suits the file now. A group's right to write does not pass to another group.
mode_t takeOwnerOf(const struct stat& like, int descriptor) {
    const mode_t mode = (like.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR;
    const bool hasGroup =
        ::fchown(descriptor, like.st_uid, like.st_gid) == 0 || ::fchown(descriptor, sameOwner, like.st_gid) == 0;
    return hasGroup ? mode : mode & ~S_IWGRP;
}

} // namespace

Audience Audience::of(const std::filesystem::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || (status.st_mode & S_IRGRP) == 0)
        return ownerOnly();
    if ((status.st_mode & S_IROTH) != 0)
        return everyone();
    // With an access control list, the group's bits limit what named users may do and say nothing of the group.
    if (::getxattr(path.c_str(), accessList, nullptr, 0) > 0)
        return ownerOnly();
    return {false, status.st_gid};
}

Audience Audience::sharedWith(const Audience& other) const {
    if (m_isEveryone)
        return other;
    if (other.m_isEveryone || other.m_group == m_group)
        return *this;
    return ownerOnly();
}

void Audience::applyTo(int descriptor, const std::filesystem::path& like) const {
    Audience readers = *this;
    mode_t mode = newFileMode();
    if (struct stat status{}; ::stat(like.c_str(), &status) == 0) {
        readers = readers.sharedWith(of(like));
        mode = takeOwnerOf(status, descriptor);
    }
    if (!readers.m_isEveryone) {
        // The file may have inherited a list of further readers from its folder.
        ::fremovexattr(descriptor, accessList);
        mode &= ~S_IRWXO;
        const bool hasGroup = readers.m_group && ::fchown(descriptor, sameOwner, *readers.m_group) == 0;
        if (!hasGroup)
            mode &= ~S_IRWXG;
    }
    ::fchmod(descriptor, mode);
}

} // namespace graft
