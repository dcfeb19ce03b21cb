#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

namespace graft {

/// Whether nothing else holds what `shared` points to, so that it may be changed in place.
template <class T>
bool isOnlyHolder(const std::shared_ptr<T>& shared) {
    if (shared.use_count() != 1)
        return false;
    // use_count() alone would not order our writes after the reads of a thread that has just let go.
#ifdef __SANITIZE_THREAD__
    // The thread sanitizer does not follow fences. Dropping a holder has the same effect, but is slower.
    std::shared_ptr<T>(shared).reset();
#else
    std::atomic_thread_fence(std::memory_order_acquire);
#endif
    return true;
}

/// What `shared` points to, made or copied first unless this is its only holder.
template <class T>
T& unshared(std::shared_ptr<T>& shared) {
    if (!shared)
        shared = std::make_shared<T>();
    else if (!isOnlyHolder(shared))
        shared = std::make_shared<T>(*shared);
    return *shared;
}

/// A map from ids to values whose copies share storage until one is written, so a snapshot costs 1/2048 of the size.
/// A copy may be read or changed on another thread.
template <class Key, class T>
class Table {
public:
    /// A default T where nothing was stored.
    const T& operator[](Key key) const {
        const std::size_t page = key.index / pageSize - m_firstPage;
        if (page >= m_pages.size() || !m_pages[page])
            return absent();
        const std::shared_ptr<Chunk>& chunk = (*m_pages[page])[key.index % pageSize / chunkSize];
        return chunk ? (*chunk)[key.index % chunkSize] : absent();
    }

    T& edit(Key key) {
        Page& page = unshared(slot(key.index / pageSize));
        return unshared(page[key.index % pageSize / chunkSize])[key.index % chunkSize];
    }

private:
    static constexpr std::size_t chunkSize = 64;
    static constexpr std::size_t chunksPerPage = 32;
    static constexpr std::size_t pageSize = chunkSize * chunksPerPage;
    using Chunk = std::array<T, chunkSize>;
    using Page = std::array<std::shared_ptr<Chunk>, chunksPerPage>;

    static const T& absent() {
        static const T value{};
        return value;
    }

    std::shared_ptr<Page>& slot(std::size_t page) {
        if (m_pages.empty())
            m_firstPage = page;
        if (page < m_firstPage) {
            m_pages.insert(m_pages.begin(), m_firstPage - page, nullptr);
            m_firstPage = page;
        }
        if (page - m_firstPage >= m_pages.size())
            m_pages.resize(page - m_firstPage + 1);
        return m_pages[page - m_firstPage];
    }

    std::vector<std::shared_ptr<Page>> m_pages;
    std::size_t m_firstPage = 0;
};

} // namespace graft
