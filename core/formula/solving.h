#pragma once

#include "core/formula/condition.h"

namespace graft {

// Turns the conditions of single nodes into what a person would say. Sizes are taken to be 1 or more.

/// Conditions that together give this one, in their plainest form. One that a user could get round by a size of 1, or
/// that reads a limit as an equation, comes back as assumed.
std::vector<Condition> simplified(const Condition& condition);
/// Only where that is plain to see.
bool implies(const Condition& strong, const Condition& weak);

struct Solution {
    std::string text;
    /// A size that this rules out.
    std::int64_t counterexample = 0;
    std::optional<std::int64_t> onlySize;
};

/// The sizes at which conditions on one name all hold, as a least size, a range or a period. None if they are not so
/// simple.
std::optional<std::vector<Solution>> solveFor(const std::string& symbol, std::span<const Condition> conditions);

} // namespace graft
