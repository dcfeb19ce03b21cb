#pragma once

#include "core/base/table.h"

#include <algorithm>
#include <iterator>
#include <span>

namespace graft {

/// A sorted map whose copies share storage: a copy takes constant time, and a change copies only the path to its entry.
/// It is a B+ tree in which each node counts the entries below it. A copy may be read or changed on another thread.
template <class Key, class T>
class SharedMap {
    struct Branch;

public:
    struct Entry {
        Key key;
        [[no_unique_address]] T item;
        bool operator==(const Entry&) const = default;
    };

    /// Goes through the items by rising key. Any change of the map invalidates it.
    class Iterator {
    public:
        // NOLINTBEGIN(readability-identifier-naming)
        using value_type = T;
        using difference_type = std::ptrdiff_t;
        // NOLINTEND(readability-identifier-naming)

        Iterator() = default;
        Iterator(const SharedMap& map, std::size_t position)
            : m_map(&map), m_position(position), m_restOfLeaf(map.leafFrom(position)) {}

        const Key& key() const { return m_restOfLeaf.front().key; }
        const T& operator*() const { return m_restOfLeaf.front().item; }
        const T* operator->() const { return &**this; }
        bool operator==(const Iterator& other) const { return m_position == other.m_position; }
        difference_type operator-(const Iterator& other) const {
            return static_cast<difference_type>(m_position) - static_cast<difference_type>(other.m_position);
        }

        Iterator& operator++() {
            ++m_position;
            m_restOfLeaf = m_restOfLeaf.size() > 1 ? m_restOfLeaf.subspan(1) : m_map->leafFrom(m_position);
            return *this;
        }

        Iterator operator++(int) {
            const Iterator before = *this;
            ++*this;
            return before;
        }

    private:
        const SharedMap* m_map = nullptr;
        std::size_t m_position = 0;
        std::span<const Entry> m_restOfLeaf;
    };

    std::size_t size() const { return m_root ? m_root->count : 0; }
    Iterator begin() const { return {*this, 0}; }
    Iterator end() const { return {*this, size()}; }
    /// True if neither has changed since one was copied from the other.
    bool isCopyOf(const SharedMap& other) const { return m_root == other.m_root; }

    /// The number of entries with a smaller key.
    std::size_t countBefore(const Key& key) const {
        if (!m_root)
            return 0;
        std::size_t count = 0;
        const Branch* branch = m_root.get();
        while (!branch->isLeaf()) {
            const std::size_t index = branch->childFor(key);
            for (const Child& earlier : std::span(branch->children).first(index))
                count += earlier.count;
            branch = branch->children[index].branch.get();
        }
        return count + branch->entriesBefore(key);
    }

    /// The first entry whose key is not smaller.
    Iterator lowerBound(const Key& key) const { return {*this, countBefore(key)}; }

    /// The key must not be in the map.
    void insert(const Key& key, T item) {
        Child upper = insertBelow(unshared(m_root), {key, std::move(item)});
        if (!upper.branch)
            return;
        Branch root{.count = m_root->count + upper.count, .height = m_root->height + 1};
        root.children.push_back({Key{}, m_root->count, std::move(m_root)});
        root.children.push_back(std::move(upper));
        m_root = std::make_shared<Branch>(std::move(root));
    }

    /// The key must be in the map.
    void erase(const Key& key) {
        eraseBelow(unshared(m_root), key);
        if (m_root->count == 0)
            m_root = nullptr;
    }

    /// The entries that only one of the two maps has, in time that grows with how far they have moved apart. An entry
    /// whose item has changed is listed in both forms.
    std::vector<Entry> differencesFrom(const SharedMap& other) const {
        if (isCopyOf(other))
            return {};
        std::vector<const Branch*> ours;
        std::vector<const Branch*> theirs;
        if (m_root)
            ours.push_back(m_root.get());
        if (other.m_root)
            theirs.push_back(other.m_root.get());
        while (const int height = std::max(heightOf(ours), heightOf(theirs))) {
            descend(ours, height);
            descend(theirs, height);
            dropShared(ours, theirs);
        }
        return differences(entriesOf(ours), entriesOf(theirs));
    }

private:
    static constexpr std::size_t maxPerBranch = 32;

    struct Child {
        /// No key below it is smaller, unless it is the first child, which takes all smaller keys.
        Key lowest{};
        std::size_t count = 0;
        std::shared_ptr<Branch> branch;
    };

    /// A leaf has entries, and any other branch has children.
    struct Branch {
        std::size_t count = 0;
        int height = 0;
        std::vector<Entry> entries;
        std::vector<Child> children;

        bool isLeaf() const { return height == 0; }

        std::size_t entriesBefore(const Key& key) const {
            return static_cast<std::size_t>(std::ranges::lower_bound(entries, key, {}, &Entry::key) - entries.begin());
        }

        std::size_t childFor(const Key& key) const {
            const auto later = std::ranges::upper_bound(children.begin() + 1, children.end(), key, {}, &Child::lowest);
            return static_cast<std::size_t>(later - children.begin()) - 1;
        }
    };

    /// The entry at that position and those after it in its leaf. Empty past the end.
    std::span<const Entry> leafFrom(std::size_t position) const {
        if (position >= size())
            return {};
        const Branch* branch = m_root.get();
        while (!branch->isLeaf()) {
            auto child = branch->children.begin();
            for (; position >= child->count; ++child)
                position -= child->count;
            branch = child->branch.get();
        }
        return std::span(branch->entries).subspan(position);
    }

    /// Returns the upper half of the branch if that had to be split.
    static Child insertBelow(Branch& branch, Entry entry) {
        ++branch.count;
        if (branch.isLeaf()) {
            const auto place = branch.entries.begin() + static_cast<std::ptrdiff_t>(branch.entriesBefore(entry.key));
            branch.entries.insert(place, std::move(entry));
        } else {
            const auto child = branch.children.begin() + static_cast<std::ptrdiff_t>(branch.childFor(entry.key));
            Child upper = insertBelow(unshared(child->branch), std::move(entry));
            child->count = child->branch->count;
            if (upper.branch)
                branch.children.insert(child + 1, std::move(upper));
        }
        const bool isFull = branch.entries.size() + branch.children.size() >= maxPerBranch;
        return isFull ? splitOffUpperHalf(branch) : Child();
    }

    template <class Part>
    static std::vector<Part> takeUpperHalf(std::vector<Part>& parts) {
        const auto middle = parts.begin() + std::ssize(parts) / 2;
        std::vector<Part> upper(std::make_move_iterator(middle), std::make_move_iterator(parts.end()));
        parts.erase(middle, parts.end());
        return upper;
    }

    static Child splitOffUpperHalf(Branch& branch) {
        const auto upper = std::make_shared<Branch>();
        upper->height = branch.height;
        upper->entries = takeUpperHalf(branch.entries);
        upper->children = takeUpperHalf(branch.children);
        upper->count = upper->entries.size();
        for (const Child& child : upper->children)
            upper->count += child.count;
        branch.count -= upper->count;
        return {upper->isLeaf() ? upper->entries.front().key : upper->children.front().lowest, upper->count, upper};
    }

    /// Branches go only when they are empty, so the tree stays as high as its insertions made it.
    static void eraseBelow(Branch& branch, const Key& key) {
        --branch.count;
        if (branch.isLeaf()) {
            branch.entries.erase(branch.entries.begin() + static_cast<std::ptrdiff_t>(branch.entriesBefore(key)));
            return;
        }
        const auto child = branch.children.begin() + static_cast<std::ptrdiff_t>(branch.childFor(key));
        eraseBelow(unshared(child->branch), key);
        if (--child->count == 0)
            branch.children.erase(child);
    }

    static int heightOf(const std::vector<const Branch*>& level) { return level.empty() ? 0 : level.front()->height; }

    /// Replaces branches of that height by their children.
    static void descend(std::vector<const Branch*>& level, int height) {
        if (heightOf(level) != height)
            return;
        std::vector<const Branch*> below;
        for (const Branch* branch : level)
            for (const Child& child : branch->children)
                below.push_back(child.branch.get());
        level = std::move(below);
    }

    static void dropShared(std::vector<const Branch*>& ours, std::vector<const Branch*>& theirs) {
        std::vector<const Branch*> all = ours;
        all.append_range(theirs);
        std::ranges::sort(all);
        const auto isShared = [&all](const Branch* branch) { return std::ranges::equal_range(all, branch).size() > 1; };
        std::erase_if(ours, isShared);
        std::erase_if(theirs, isShared);
    }

    static std::vector<const Entry*> entriesOf(const std::vector<const Branch*>& leaves) {
        std::vector<const Entry*> entries;
        for (const Branch* leaf : leaves)
            for (const Entry& entry : leaf->entries)
                entries.push_back(&entry);
        return entries;
    }

    static std::vector<Entry> differences(std::span<const Entry* const> ours, std::span<const Entry* const> theirs) {
        std::vector<Entry> found;
        while (!ours.empty() || !theirs.empty()) {
            if (!ours.empty() && !theirs.empty() && *ours.front() == *theirs.front()) {
                ours = ours.subspan(1);
                theirs = theirs.subspan(1);
                continue;
            }
            const bool oursIsNext = theirs.empty() || (!ours.empty() && ours.front()->key < theirs.front()->key);
            std::span<const Entry* const>& next = oursIsNext ? ours : theirs;
            found.push_back(*next.front());
            next = next.subspan(1);
        }
        return found;
    }

    std::shared_ptr<Branch> m_root;
};

/// The item of a SharedMap that serves as a set.
struct NoItem {
    bool operator==(const NoItem&) const = default;
};

} // namespace graft
