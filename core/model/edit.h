#pragma once

#include "core/model/model.h"

namespace graft {

/// Whole records for a model to take as they are. A null record takes the one with its id out.
struct Records {
    std::vector<std::pair<NodeId, Shared<Node>>> nodes;
    std::vector<std::pair<ValueId, Shared<Value>>> values;
    std::vector<std::pair<GraphId, Shared<Graph>>> graphs;
    /// Null if it stays.
    Shared<Root> root;
};

/// A committed transaction. It holds whichever records are out of the model, so undo and redo are the same exchange.
class Edit {
public:
    /// Makes an edit again from the records that it left in the model, with no checks. Recovery does this.
    static Edit putBack(Model& model, Records records);

    /// Undoes the edit if it is applied, else redoes it. Edits must be toggled in stack order.
    ChangeSet toggle(Model& model);
    ChangeSet changes(const Model& model) const;
    bool empty() const { return m_nodes.empty() && m_values.empty() && m_graphs.empty() && !m_root; }

private:
    friend class Transaction;

    template <class Key, class Record>
    using Swaps = std::vector<std::pair<Key, Shared<Record>>>;

    Swaps<NodeId, Node> m_nodes;
    Swaps<ValueId, Value> m_values;
    Swaps<GraphId, Graph> m_graphs;
    Shared<Root> m_root;
};

} // namespace graft
