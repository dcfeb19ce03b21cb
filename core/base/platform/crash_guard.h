#pragma once

#include <functional>

namespace graft {

/// Runs `work`, and returns false if it dereferenced a null pointer or divided by zero. Exceptions pass through.
///
/// Some of libonnx's shape rules do both on nodes that are half wired, and no list of them is complete. A rule holds no
/// lock and writes only to its own context, so jumping out of it loses nothing but the memory that it had allocated.
/// `work` must be a bare call of such a rule, with no object of its own that needs a destructor.
bool runGuarded(const std::function<void()>& work);

/// Suspends the guard while it lives. Each function of Graft's that guarded code calls back starts with one, so that a
/// jump never leaves Graft's own frames, and a fault in them is a crash like any other.
class Unguarded {
public:
    Unguarded();
    ~Unguarded();
    Unguarded(const Unguarded&) = delete;
    Unguarded& operator=(const Unguarded&) = delete;

private:
    void* m_suspended;
};

} // namespace graft
