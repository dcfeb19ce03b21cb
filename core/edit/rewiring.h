#pragma once

#include "core/model/transaction.h"

namespace graft {

// Steps that several commands share. An output of a graph keeps its name through all of them, because programs
// fetch outputs by name.

/// A node of a standard op with one output, which gets a fresh name unless `output` gives one.
NodeId addNode(Transaction& transaction, GraphId graph, const std::string& opType, ValueId output = {});
/// A value that nothing makes yet, named after the output slot of `node` that will.
ValueId addOutputValue(Transaction& transaction, NodeId node, std::size_t slot);

/// Every node that reads `from` reads `to` instead.
void moveUses(Transaction& transaction, ValueId from, ValueId to);
/// Gives the producer and the users of `output` a fresh value, which is returned, and leaves `output` dangling.
ValueId detachOutput(Transaction& transaction, ValueId output);
/// Makes the dangling graph output `output` carry what `source` does.
void feedOutput(Transaction& transaction, ValueId output, ValueId source);

/// Who gets the result when a node is put on an edge.
struct SpliceTarget {
    /// Only this user, if it is set.
    NodeId user;
    /// Only the graph's output.
    bool outputOnly = false;
};
/// Puts `node`, through its first input and output, between `value` and its users.
void splice(Transaction& transaction, NodeId node, ValueId value, SpliceTarget target);

/// Into the model, and into the function that holds `graph`, wherever it is missing.
void importDomain(Transaction& transaction, GraphId graph, const std::string& domain, int version);

/// Erases those of `values` that are constants which nothing uses any more.
void dropUnusedConstants(Transaction& transaction, std::span<const ValueId> values);

} // namespace graft
