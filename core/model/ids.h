#pragma once

#include <compare>
#include <cstdint>
#include <functional>

namespace graft {

/// Names one record of a model for as long as the model is open. Ids are never reused.
template <class Tag>
struct Id {
    static constexpr std::uint32_t none = UINT32_MAX;
    std::uint32_t index = none;

    explicit operator bool() const { return index != none; }
    auto operator<=>(const Id&) const = default;
};

using NodeId = Id<struct NodeTag>;
using ValueId = Id<struct ValueTag>;
using GraphId = Id<struct GraphTag>;
using BlobId = Id<struct BlobTag>;

} // namespace graft

template <class Tag>
struct std::hash<graft::Id<Tag>> { // NOLINT(bugprone-std-namespace-modification): for our own type
    std::size_t operator()(graft::Id<Tag> id) const noexcept { return id.index; }
};
