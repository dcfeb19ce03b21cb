#include "ui/scene/tints.h"

namespace graft {

std::optional<Tint> Tints::of(const Scene& scene, BoxKey key) const {
    if (!key.group())
        return key.node() ? m_ofNode(key.node()) : std::nullopt;
    const auto [known, isNew] = m_groups.try_emplace(key.group());
    std::optional<Tint>& heaviest = known->second;
    if (!isNew)
        return heaviest;
    double sum = 0;
    for (const NodeId id : scene.lens().grouping().nodesIn(key.group())) {
        std::optional<Tint> tint = m_ofNode(id);
        sum += tint ? tint->weight : 0;
        if (tint && (!heaviest || tint->weight > heaviest->weight))
            heaviest = std::move(tint);
    }
    if (m_ofSum && sum > 0)
        heaviest = m_ofSum(sum);
    return heaviest;
}

const std::vector<std::pair<BoxKey, Tint>>& Tints::sample(const Scene& scene) const {
    constexpr double bands = 4000;
    if (m_sample)
        return *m_sample;
    std::unordered_map<int, std::pair<BoxKey, Tint>> heaviest;
    const bool keepsAll = static_cast<double>(scene.boxes().size()) <= bands;
    const double band = std::max(scene.bounds().height(), 1.0) / bands;
    for (const auto& [key, box] : scene.boxes()) {
        if (const std::optional<Tint> tint = box.role == Box::Role::Frame ? std::nullopt : of(scene, key)) {
            const auto entry =
                heaviest
                    .try_emplace(keepsAll ? static_cast<int>(heaviest.size()) : qFloor(box.rect.top() / band), key,
                                 *tint)
                    .first;
            if (tint->weight > entry->second.second.weight)
                entry->second = {key, *tint};
        }
    }
    std::vector<std::pair<BoxKey, Tint>>& sorted = m_sample.emplace(std::from_range, heaviest | std::views::values);
    std::ranges::sort(sorted, {}, [](const auto& entry) { return entry.second.weight; });
    return sorted;
}

Tints Tints::snapshot(const Scene& scene) const {
    std::unordered_map<NodeId, Tint> tints;
    for (const NodeId id : scene.lens().grouping().nodesIn({}))
        if (std::optional<Tint> tint = m_ofNode(id))
            tints[id] = std::move(*tint);
    return Tints(lookingUp(std::move(tints)), m_ofSum);
}

Tints::OfNode Tints::lookingUp(std::unordered_map<NodeId, Tint> tints) {
    return [stored = share(std::move(tints))](NodeId id) {
        return stored->contains(id) ? std::optional(stored->at(id)) : std::nullopt;
    };
}

} // namespace graft
