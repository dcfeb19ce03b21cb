#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace graft {

/// What `shared` points to, made or copied first unless this is its only holder.
template <class T>
T& unshared(std::shared_ptr<T>& shared) {
    if (!shared)
        shared = std::make_shared<T>();
    // use_count() alone would not order our writes after the reads of a thread that has just let go. Dropping a holder
    // does.
    else if (std::shared_ptr<T>(shared).use_count() > 2)
        shared = std::make_shared<T>(*shared);
    return *shared;
}

/// A map from ids to values whose copies share storage until one is written, so a snapshot costs 1/128 of the size.
/// A copy may be read or changed on another thread.
template <class Key, class T>
class Table {
public:
    /// A default T where nothing was stored.
    const T& operator[](Key key) const {
        const std::size_t chunk = key.index / chunkSize - m_firstChunk;
        return chunk < m_chunks.size() && m_chunks[chunk] ? (*m_chunks[chunk])[key.index % chunkSize] : absent();
    }

    T& edit(Key key) { return unshared(slot(key.index / chunkSize))[key.index % chunkSize]; }

private:
    static constexpr std::size_t chunkSize = 128;
    using Chunk = std::array<T, chunkSize>;

    static const T& absent() {
        static const T value{};
        return value;
    }

    std::shared_ptr<Chunk>& slot(std::size_t chunk) {
        if (m_chunks.empty())
            m_firstChunk = chunk;
        if (chunk < m_firstChunk) {
            m_chunks.insert(m_chunks.begin(), m_firstChunk - chunk, nullptr);
            m_firstChunk = chunk;
        }
        if (chunk - m_firstChunk >= m_chunks.size())
            m_chunks.resize(chunk - m_firstChunk + 1);
        return m_chunks[chunk - m_firstChunk];
    }

    std::vector<std::shared_ptr<Chunk>> m_chunks;
    std::size_t m_firstChunk = 0;
};

} // namespace graft
