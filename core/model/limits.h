#pragma once

#include <cstddef>

namespace graft::limits {

constexpr std::size_t nodes = 2'000'000;
/// Of bodies within bodies, and of calls within calls.
constexpr int nesting = 64;
constexpr int rank = 64;

} // namespace graft::limits
