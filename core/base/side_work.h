#pragma once

#include <future>

namespace graft {

/// Starts work beside the caller's own: on another thread if it concerns many nodes, and else not until its result is
/// asked for. The future waits for that thread when it goes.
template <class Work>
auto startBeside(std::size_t nodeCount, Work work) {
    constexpr std::size_t minForThread = 2000;
    return std::async(nodeCount < minForThread ? std::launch::deferred : std::launch::async, std::move(work));
}

} // namespace graft
