#pragma once

#include "core/model/ids.h"
#include "core/model/table.h"

#include <algorithm>
#include <string_view>

namespace graft {

/// Finds ids by name. A hash table laid over Table, so that it is as cheap to snapshot as the rest of a model.
template <class Key>
class NameIndex {
public:
    void add(std::string_view name, Key key) {
        if (!name.empty())
            m_buckets.edit(bucket(name)).push_back(key);
    }

    void remove(std::string_view name, Key key) {
        if (!name.empty())
            std::erase(m_buckets.edit(bucket(name)), key);
    }

    /// In the order of their ids.
    template <class NameOf>
    std::vector<Key> find(std::string_view name, NameOf nameOf) const {
        std::vector<Key> found;
        for (const Key key : m_buckets[bucket(name)])
            if (nameOf(key) == name)
                found.push_back(key);
        std::ranges::sort(found);
        return found;
    }

private:
    using Bucket = Id<struct BucketTag>;
    static constexpr std::size_t bucketCount = 1 << 14;

    static Bucket bucket(std::string_view name) {
        return {static_cast<std::uint32_t>(std::hash<std::string_view>{}(name) % bucketCount)};
    }

    Table<Bucket, std::vector<Key>> m_buckets;
};

} // namespace graft
