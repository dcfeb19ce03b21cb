#pragma once

#include "core/formula/formula.h"

namespace graft {

/// A relation between two sizes.
struct Condition {
    /// Broadcast: they are equal, or one of them is 1. Multiple: the left is one of the right.
    enum class Kind : std::uint8_t { Equal, AtMost, Broadcast, Multiple };

    Kind kind = Kind::Equal;
    Formula left;
    Formula right;
    /// The graph runs without it, but a formula that Graft shows may then be wrong.
    bool assumed = false;

    /// At all sizes, or at none. Nothing if that depends on them, or a side is unknown.
    std::optional<bool> holds() const;
    std::optional<bool> holdsAt(const Formula::SizeOf& valueOf) const;
    std::vector<std::string> symbols() const;
    std::string text() const;
};

} // namespace graft
