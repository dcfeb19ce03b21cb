#pragma once

#include "core/model/tensor.h"
#include "core/model/transaction.h"

namespace graft {

/// Adds nodes and constants at one place of a graph, with names that start alike.
class GraphWriter {
public:
    /// In front of `before`, or with none at the end.
    GraphWriter(Transaction& transaction, GraphId graph, NodeId before, std::string stem)
        : m_transaction(transaction), m_graph(graph), m_before(before), m_stem(std::move(stem)) {}
    static GraphWriter before(Transaction& transaction, NodeId node);
    /// Just behind what makes the value, or first in its graph.
    static GraphWriter after(Transaction& transaction, ValueId value);
    /// Erases the node and writes in its place. Its outputs are left for the new nodes to make.
    static GraphWriter insteadOf(Transaction& transaction, NodeId node);

    Transaction& transaction() const { return m_transaction; }
    GraphId graph() const { return m_graph; }
    /// The node that new ones go in front of, if any.
    NodeId anchor() const { return m_before; }
    const std::string& stem() const { return m_stem; }

    ValueId constant(const Tensor& tensor, std::string_view role = "const");
    ValueId ints(const Dims& numbers, std::string_view role = "const");
    ValueId scalar(int type, double number, std::string_view role = "const");
    /// The proto has no body. It is given a name if it has none, and each absent output becomes a fresh value.
    NodeId add(onnx::NodeProto proto, std::vector<ValueId> inputs, std::vector<ValueId> outputs);

private:
    Transaction& m_transaction;
    GraphId m_graph;
    NodeId m_before;
    std::string m_stem;
};

} // namespace graft
