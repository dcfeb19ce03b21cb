#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace graft {

/// Stands for a sequence of numbers and texts, within one process.
struct Hash {
    std::uint64_t bits = 0;

    Hash& add(std::uint64_t number) {
        const std::uint64_t pair[] = {bits, number};
        bits = std::hash<std::string_view>()({reinterpret_cast<const char*>(pair), sizeof pair});
        return *this;
    }
    Hash& add(std::string_view text) { return add(std::hash<std::string_view>()(text)); }
    Hash& add(Hash other) { return add(other.bits); }
    auto operator<=>(const Hash&) const = default;
};

template <class... Parts>
Hash hashOf(const Parts&... parts) {
    Hash hash;
    (hash.add(parts), ...);
    return hash;
}

} // namespace graft

template <>
struct std::hash<graft::Hash> { // NOLINT(bugprone-std-namespace-modification): for our own type
    std::size_t operator()(graft::Hash hash) const noexcept { return hash.bits; }
};
