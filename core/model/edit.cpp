#include "core/model/edit.h"

namespace graft {

ChangeSet Edit::toggle(Model& model) {
    const auto exchangeAll = [&model](auto& swaps) {
        std::ranges::reverse(swaps);
        for (auto& [id, record] : swaps)
            model.exchange(id, record);
    };
    exchangeAll(m_nodes);
    exchangeAll(m_values);
    exchangeAll(m_graphs);
    if (m_root)
        model.m_root.swap(m_root);
    return changes(model);
}

ChangeSet Edit::changes(const Model& model) const {
    ChangeSet changes;
    const auto addLinks = [&changes](const Node& node) {
        changes.relinked.append_range(node.inputs);
        changes.relinked.append_range(node.outputs);
    };
    for (const auto& [id, other] : m_nodes) {
        changes.nodes.push_back(id);
        if (other)
            addLinks(*other);
        if (model.has(id))
            addLinks(model.node(id));
    }
    for (const auto& [id, other] : m_values)
        changes.values.push_back(id);
    for (const auto& [id, other] : m_graphs) {
        changes.graphs.push_back(id);
        changes.relinked.append_range(changedPorts(other.get(), model.has(id) ? &model.graph(id) : nullptr));
    }
    std::erase(changes.relinked, ValueId{});
    changes.root = m_root != nullptr;
    changes.removeDuplicates();
    return changes;
}

} // namespace graft
