// Finds blocks that repeat by their ops alone, for graphs whose names say nothing.

#include "core/groups/flow.h"

#include <map>

namespace graft::grouping {
namespace {

constexpr std::size_t shortestBlock = 4;

/// The distances at which short sequences most often come again.
std::vector<std::size_t> likelyLengths(std::span<const std::size_t> tokens) {
    constexpr std::size_t maxTried = 16;
    std::map<std::size_t, std::size_t> votes;
    for (const std::size_t window : {shortestBlock, std::size_t{24}}) {
        std::unordered_map<std::size_t, std::size_t> lastSeen;
        for (std::size_t i = 0; i + window <= tokens.size(); ++i) {
            const std::size_t hash =
                std::ranges::fold_left(tokens.subspan(i, window), std::size_t{0},
                                       [](std::size_t a, std::size_t b) { return a * 1'000'003 + b; });
            if (const auto [seen, isNew] = lastSeen.try_emplace(hash, i); !isNew)
                ++votes[i - std::exchange(seen->second, i)];
        }
    }
    std::erase_if(votes, [](const auto& vote) { return vote.first < shortestBlock; });
    auto lengths = votes | std::views::keys | std::ranges::to<std::vector>();
    std::ranges::stable_sort(lengths, std::greater(), [&votes](std::size_t length) { return votes[length]; });
    lengths.resize(std::min(lengths.size(), maxTried));
    return lengths;
}

/// For each index, how many earlier nodes feed one from there on.
std::vector<int> crossingCounts(const Flow& flow, std::span<const int> positions) {
    std::unordered_map<int, std::size_t> indexOf(positions.size());
    std::vector<std::size_t> lastUse(positions.size());
    for (std::size_t i = 0; i < positions.size(); ++i) {
        lastUse[indexOf[positions[i]] = i] = i;
        for (const int feeder : flow.feeders[positions[i]])
            if (const auto found = indexOf.find(feeder); found != indexOf.end())
                lastUse[found->second] = i;
    }
    std::vector<int> counts(positions.size() + 1);
    for (std::size_t i = 0; i < positions.size(); ++i) {
        ++counts[i + 1];
        --counts[lastUse[i] + 1];
    }
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    return counts;
}

} // namespace

std::vector<Repeat> findRepeats(const Model& model, const Flow& flow, std::span<const int> positions) {
    std::vector<std::size_t> tokens;
    for (const int position : positions)
        tokens.push_back(std::hash<std::string>()(model.node(flow.nodes[position]).opType()));
    const std::vector<int> crossings = crossingCounts(flow, positions);
    std::vector<Repeat> candidates;
    for (const std::size_t length : likelyLengths(tokens)) {
        for (std::size_t start = 0, end = 0; start + 2 * length <= tokens.size(); start = end + 1) {
            for (end = start; end + length < tokens.size() && tokens[end] == tokens[end + length];)
                ++end;
            if (end - start < length)
                continue;
            // A block is cut where the fewest tensors cross, even if that costs one block.
            const auto costAt = [&](std::size_t first) {
                const bool losesBlock = (end - first) / length < (end - start) / length;
                return std::pair(crossings[first + length], losesBlock);
            };
            const std::size_t first =
                std::ranges::min(std::views::iota(start, std::min(start + length, end - length + 1)), {}, costAt);
            candidates.push_back({first, length, (end + length - first) / length});
        }
    }
    std::ranges::stable_sort(candidates, std::greater(),
                             [](const Repeat& repeat) { return (repeat.count - 1) * repeat.length; });
    std::map<std::size_t, Repeat> chosen;
    for (const Repeat& repeat : candidates) {
        const auto next = chosen.lower_bound(repeat.start + repeat.count * repeat.length);
        const Repeat* before = next == chosen.begin() ? nullptr : &std::prev(next)->second;
        if (!before || before->start + before->count * before->length <= repeat.start)
            chosen[repeat.start] = repeat;
    }
    return chosen | std::views::values | std::ranges::to<std::vector>();
}

} // namespace graft::grouping
