#include "core/model/id_list.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace graft {
namespace {

using Plain = std::map<int, int>;

std::vector<std::pair<int, int>> entriesOf(const SharedMap<int, int>& map) {
    std::vector<std::pair<int, int>> entries;
    for (auto next = map.begin(); next != map.end(); ++next)
        entries.emplace_back(next.key(), *next);
    return entries;
}

TEST(SharedMap, AgreesWithAStandardMapAndLeavesItsCopiesAlone) {
    constexpr int keys = 6000;
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): a test must repeat
    std::vector<std::pair<SharedMap<int, int>, Plain>> versions;
    SharedMap<int, int> map;
    Plain plain;
    for (int step = 1; step <= 40'000; ++step) {
        const int key = static_cast<int>(random() % keys);
        if (plain.erase(key) > 0)
            map.erase(key);
        // The map fills up, and then runs almost empty.
        if (step < 15'000) {
            plain[key] = step;
            map.insert(key, step);
        }
        if (step % 4000 < 2)
            versions.emplace_back(map, plain);
    }

    for (const auto& [shared, expected] : versions) {
        EXPECT_EQ(entriesOf(shared), (std::vector<std::pair<int, int>>(expected.begin(), expected.end())));
        EXPECT_EQ(shared.countBefore(keys / 2), std::distance(expected.begin(), expected.lower_bound(keys / 2)));
        for (const auto& [otherShared, otherExpected] : versions) {
            std::vector<std::pair<int, int>> wanted;
            std::ranges::set_symmetric_difference(expected, otherExpected, std::back_inserter(wanted));
            std::vector<std::pair<int, int>> found;
            for (const auto& entry : shared.differencesFrom(otherShared))
                found.emplace_back(entry.key, entry.item);
            std::ranges::sort(found);
            EXPECT_EQ(found, wanted);
        }
    }
}

TEST(IdList, KeepsItsOrderAndFindsIdsThatRepeat) {
    IdList<ValueId> list(std::vector<ValueId>{{7}, {3}, {7}, {5}});
    const IdList<ValueId> before = list;
    EXPECT_EQ(list.positionOf({5}), 3U);
    EXPECT_EQ(list.count({7}), 2U);

    list.change({3}, [](ValueId& id) { id = {4}; });
    EXPECT_EQ(list.erase({7}), 2U);
    list.push_back({3});
    EXPECT_EQ(list.toVector(), (std::vector<ValueId>{{4}, {5}, {3}}));
    EXPECT_EQ(list.positionOf({5}), 1U);
    EXPECT_FALSE(list.contains({7}));
    EXPECT_FALSE(std::ranges::contains(list.differencesFrom(before), ValueId{5}));
    EXPECT_EQ(before.toVector(), (std::vector<ValueId>{{7}, {3}, {7}, {5}}));
}

} // namespace
} // namespace graft
