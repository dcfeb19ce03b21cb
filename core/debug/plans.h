#pragma once

#include "core/base/hashing.h"
#include "core/model/model.h"

#include <set>
#include <unordered_map>

namespace graft {

/// The order in which the nodes of one graph are stepped through.
struct Plan {
    /// Constants are not among them: they count as part of their users.
    std::vector<NodeId> nodes;
    std::set<NodeId> cyclic;
    /// How many nodes are done once it is. 0 for a node that is not in the plan.
    Table<NodeId, std::size_t> place;
    /// How many nodes are done once nothing needs it any more.
    Table<ValueId, std::size_t> neededUntil;
};

/// What stepping needs to know of one version of a model, worked out when it is first asked for.
class Plans {
public:
    Plans() = default;
    /// Of the main graph, only what `wanted` needs and what has an effect of its own. With nothing wanted, all.
    Plans(Model model, std::vector<ValueId> wanted) : m_model(std::move(model)), m_wanted(std::move(wanted)) {}

    const Model& model() const { return m_model; }
    const Plan& of(GraphId graph);

    /// What the node does with its inputs, whatever it and they are called.
    Hash signatureOf(NodeId id);
    /// Of a value with stored data.
    Hash keyOfStored(ValueId id);
    /// It, or a node inside it, may give something else each time.
    bool isStateful(NodeId id);

    /// Whether a node at any depth inside this one is so. `known` remembers the answers for graphs.
    bool holds(NodeId id, const std::function<bool(NodeId)>& isSo, std::unordered_map<GraphId, bool>& known) const;

private:
    Hash contentOf(GraphId graph);

    Model m_model;
    std::vector<ValueId> m_wanted;
    std::unordered_map<GraphId, Plan> m_plans;
    std::unordered_map<GraphId, Hash> m_contents;
    std::unordered_map<GraphId, bool> m_stateful;
    Table<NodeId, Hash> m_signatures;
    Table<ValueId, Hash> m_stored;
};

} // namespace graft
