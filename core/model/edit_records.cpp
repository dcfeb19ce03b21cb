#include "core/model/edit.h"

namespace graft {
namespace {

/// Makes sure that later records get ids of their own.
template <class Records>
void reserveIds(const Records& records, std::uint32_t& nextId) {
    for (const auto& [id, record] : records)
        nextId = std::max(nextId, id.index + 1);
}

} // namespace

Edit Edit::putBack(Model& model, Records records) {
    reserveIds(records.nodes, model.m_next.node);
    reserveIds(records.values, model.m_next.value);
    reserveIds(records.graphs, model.m_next.graph);

    // An edit that has been undone holds its records last to first.
    Edit edit;
    edit.m_nodes.assign(records.nodes.rbegin(), records.nodes.rend());
    edit.m_values.assign(records.values.rbegin(), records.values.rend());
    edit.m_graphs.assign(records.graphs.rbegin(), records.graphs.rend());
    edit.m_root = std::move(records.root);
    edit.toggle(model);
    return edit;
}

} // namespace graft
