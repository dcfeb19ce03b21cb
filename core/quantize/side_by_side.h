#pragma once

#include "core/base/platform/process.h"
#include "core/base/progress.h"

#include <QScopeGuard>

#include <atomic>
#include <future>

namespace graft {

/// Calls `work` with each number below `count`, on several threads, and passes on what one of them throws. Only the
/// caller's thread reports progress.
inline void forEachSideBySide(std::size_t count, const std::function<void(std::size_t)>& work,
                              const Progress& progress) {
    // Each thread holds a piece of a weight.
    constexpr int maxThreads = 4;
    std::atomic<std::size_t> next = 0;
    const auto takeTurns = [&](const Progress& own) {
        const QScopeGuard stopOthers([&] { next = count; });
        for (std::size_t index = next++; index < count; index = next++) {
            own.report(static_cast<double>(index) / static_cast<double>(count));
            work(index);
        }
    };
    static const auto threads = static_cast<std::size_t>(std::min(physicalCoreCount(), maxThreads));
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min(threads, count))
        others.push_back(std::async(std::launch::async, takeTurns, Progress{progress.stop}));
    takeTurns(progress);
    for (std::future<void>& other : others)
        other.get();
}

} // namespace graft
