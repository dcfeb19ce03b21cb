#include "core/placement/flat_model.h"

#include "core/model/call_expansion.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/transaction.h"
#include "core/surgery/splicing.h"

namespace graft {

FlatModel::FlatModel(const Model& source, const Progress& progress) : m_source(source), m_flat(source) {
    requireBoundedCalls(source, source.nodes(source.main()));
    std::vector<NodeId> pending;
    for (const GraphId graph : source.graphs()) {
        for (const NodeId id : source.nodes(graph)) {
            m_origin.edit(id) = id;
            m_parent.edit(id) = source.graph(graph).owner;
        }
    }
    if (!source.root().functions.empty())
        pending.append_range(source.nodes(source.main()));
    Transaction transaction(m_flat);
    while (!pending.empty()) {
        progress.check();
        const NodeId id = pending.back();
        pending.pop_back();
        const GraphId function = calledFunction(m_flat, m_flat.node(id));
        for (const GraphId body : m_flat.node(id).bodies)
            pending.append_range(m_flat.nodes(body));
        if (!function)
            continue;
        if (const std::vector<NodeId> calls = lineage(id); std::ranges::count(calls, calls.front()) > 1)
            fail("{} calls itself, so it cannot run.", graphPath(source, function));
        std::vector<NodeId> copies = inlineCall(transaction, id).nodes;
        std::erase_if(copies, [this](NodeId copy) { return !m_flat.has(copy); });
        adopt(copies, source.nodes(function), id);
        pending.append_range(copies);
    }
    transaction.commit();
}

void FlatModel::adopt(std::span<const NodeId> copies, std::span<const NodeId> originals, NodeId parent) {
    for (const auto& [place, copy] : std::views::enumerate(copies)) {
        m_parent.edit(copy) = parent;
        // Inlining may add nodes, and converting to the model's opset may replace some.
        const bool isCopy =
            place < std::ssize(originals) && m_source.node(originals[place]).opType() == m_flat.node(copy).opType();
        if (isCopy)
            m_origin.edit(copy) = originals[place];
        for (const auto& [slot, body] : std::views::enumerate(m_flat.node(copy).bodies)) {
            const std::span<const GraphId> bodies =
                isCopy ? std::span(m_source.node(originals[place]).bodies) : std::span<const GraphId>();
            adopt(m_flat.nodes(body),
                  slot < std::ssize(bodies) ? m_source.nodes(bodies[slot]) : std::span<const NodeId>(), copy);
        }
    }
}

std::vector<NodeId> FlatModel::lineage(NodeId id) const {
    std::vector<NodeId> nodes;
    for (; id; id = m_parent[id] || !m_flat.has(id) ? m_parent[id] : m_flat.graph(m_flat.node(id).graph).owner)
        if (m_origin[id])
            nodes.push_back(m_origin[id]);
    return nodes;
}

} // namespace graft
