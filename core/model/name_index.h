#pragma once

#include "core/base/shared_map.h"
#include "core/model/ids.h"

#include <optional>
#include <string_view>

namespace graft {

/// Finds ids by name, and is as cheap to snapshot as the rest of a model. Each id is filed under a scope, such as its
/// graph, so that a name which thousands of bodies repeat is still quickly found in one of them.
template <class Key>
class NameIndex {
public:
    using Scope = std::uint32_t;

    void add(std::string_view name, Scope scope, Key key) {
        if (!name.empty())
            m_entries.insert({hashOf(name), scope, key}, {});
    }

    void remove(std::string_view name, Scope scope, Key key) {
        if (!name.empty())
            m_entries.erase({hashOf(name), scope, key});
    }

    /// The ids of that name, in one scope or in all, in their order. It stops when it has found `most`.
    template <class NameOf>
    std::vector<Key> find(std::string_view name, std::optional<Scope> scope, NameOf nameOf,
                          std::size_t most = SIZE_MAX) const {
        const Entry first{hashOf(name), scope.value_or(0), Key{0}};
        std::vector<Key> found;
        for (auto next = m_entries.lowerBound(first); next != m_entries.end() && found.size() < most; ++next) {
            const Entry& entry = next.key();
            if (entry.hash != first.hash || (scope && entry.scope != *scope))
                break;
            if (nameOf(entry.key) == name)
                found.push_back(entry.key);
        }
        std::ranges::sort(found);
        return found;
    }

private:
    struct Entry {
        std::uint32_t hash = 0;
        Scope scope = 0;
        Key key;
        auto operator<=>(const Entry&) const = default;
    };

    static std::uint32_t hashOf(std::string_view name) {
        return static_cast<std::uint32_t>(std::hash<std::string_view>{}(name));
    }

    SharedMap<Entry, NoItem> m_entries;
};

} // namespace graft
