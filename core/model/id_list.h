#pragma once

#include "core/base/shared_map.h"
#include "core/model/ids.h"

#include <optional>

namespace graft {

/// An id stands for itself in an IdList. Other items have an overload of their own.
template <class Tag>
Id<Tag> listedId(Id<Tag> id) {
    return id;
}

/// A list whose items are found by their ids, which may repeat. Copies share storage, so a record can be copied and
/// changed in one item, and its old version kept for undo, at a cost that hardly grows with the list's length.
template <class T>
class IdList {
public:
    using ItemId = decltype(listedId(std::declval<T>()));

    IdList() = default;
    explicit IdList(std::vector<T> items) {
        for (T& item : items)
            push_back(std::move(item));
    }

    std::size_t size() const { return m_items.size(); }
    bool empty() const { return size() == 0; }
    auto begin() const { return m_items.begin(); }
    auto end() const { return m_items.end(); }
    const T& operator[](std::size_t position) const { return *typename Items::Iterator(m_items, position); }
    const T& front() const { return *begin(); }
    std::vector<T> toVector() const { return std::vector<T>(std::from_range, *this); }
    /// True if neither has changed since one was copied from the other.
    bool isCopyOf(const IdList& other) const { return m_items.isCopyOf(other.m_items); }

    std::size_t count(ItemId id) const { return placesOf(id).size(); }
    bool contains(ItemId id) const { return count(id) > 0; }

    /// That of the first item with the id.
    std::optional<std::size_t> positionOf(ItemId id) const {
        const std::vector<Place> places = placesOf(id);
        return places.empty() ? std::nullopt : std::optional(m_items.countBefore(places.front()));
    }

    /// The first item with the id, or null.
    const T* find(ItemId id) const {
        const std::optional<std::size_t> position = positionOf(id);
        return position ? &(*this)[*position] : nullptr;
    }

    /// The ids of the items that were added, removed, moved or changed between the two lists. They may repeat.
    std::vector<ItemId> differencesFrom(const IdList& other) const {
        std::vector<ItemId> ids;
        for (const auto& entry : m_items.differencesFrom(other.m_items))
            ids.push_back(listedId(entry.item));
        return ids;
    }

    void push_back(T item) { put(m_nextPlace++, std::move(item)); } // NOLINT(readability-identifier-naming)

    /// Removes the items with the id, and returns how many there were.
    std::size_t erase(ItemId id) {
        const std::vector<Place> places = placesOf(id);
        for (const Place place : places)
            take(place);
        return places.size();
    }

    void eraseAt(std::size_t position) { take(typename Items::Iterator(m_items, position).key()); }

    /// Offers each item with the id to be changed where it stands.
    template <class Change>
    void change(ItemId id, Change change) {
        for (const Place place : placesOf(id)) {
            T item = take(place);
            change(item);
            put(place, std::move(item));
        }
    }

private:
    /// Rises along the list, and stays with an item when others go.
    using Place = std::uint32_t;
    using Items = SharedMap<Place, T>;

    std::vector<Place> placesOf(ItemId id) const {
        std::vector<Place> places;
        for (auto entry = m_places.lowerBound({id, 0}); entry != m_places.end() && entry.key().first == id; ++entry)
            places.push_back(entry.key().second);
        return places;
    }

    void put(Place place, T item) {
        m_places.insert({listedId(item), place}, {});
        m_items.insert(place, std::move(item));
    }

    T take(Place place) {
        T item = *m_items.lowerBound(place);
        m_items.erase(place);
        m_places.erase({listedId(item), place});
        return item;
    }

    Items m_items;
    SharedMap<std::pair<ItemId, Place>, NoItem> m_places;
    Place m_nextPlace = 0;
};

} // namespace graft
