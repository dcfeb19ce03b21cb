#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace graft {

/// Who may read a file, apart from its owner.
class Audience {
public:
    static Audience everyone() { return {true, std::nullopt}; }
    static Audience ownerOnly() { return {false, std::nullopt}; }
    /// Of the file that `path` leads to. The owner only, if there is no such file.
    static Audience of(const std::filesystem::path& path);

    /// Those who are in both audiences.
    Audience sharedWith(const Audience& other) const;

    /// Gives an open file the owner and permissions of the file `like`, or those of a new file if there is none, and
    /// takes away what would let anyone outside this audience read it.
    void applyTo(int descriptor, const std::filesystem::path& like) const;

private:
    Audience(bool isEveryone, std::optional<std::uint32_t> group) : m_isEveryone(isEveryone), m_group(group) {}

    bool m_isEveryone;
    /// The one group that may read, where not everyone may.
    std::optional<std::uint32_t> m_group;
};

} // namespace graft
