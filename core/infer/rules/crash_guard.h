#pragma once

#include <functional>

namespace graft {

/// Runs `work`, and returns false if it dereferenced a null pointer or divided by zero. Exceptions pass through.
///
/// Some of libonnx's shape rules do both on nodes that are half wired, and no list of them is complete. A rule holds no
/// lock and writes only to its own context, so jumping out of it loses nothing but the memory that it had allocated.
/// Nothing else may be run this way.
bool runGuarded(const std::function<void()>& work);

} // namespace graft
