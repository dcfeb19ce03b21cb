#pragma once

#include "core/debug/plans.h"
#include "core/debug/value_store.h"
#include "core/runtime/run_copy.h"

namespace graft {

/// One pass through a graph: the main one, a branch, a call of a function, or one iteration of a Loop or Scan.
struct Activation {
    GraphId graph;
    /// Both are empty for the main graph.
    std::shared_ptr<Activation> caller;
    NodeId node;
    /// Of a Loop or Scan.
    std::optional<std::int64_t> iteration;
    /// At most so many.
    std::optional<std::int64_t> iterations;
    /// Stands for the way here, and outlasts edits.
    Hash identity;
    int depth = 0;

    /// The inputs of the main graph or of a body.
    std::unordered_map<ValueId, Held> given;
    /// Of a function: the caller's value for each input, or none.
    std::unordered_map<ValueId, ValueId> arguments;
    /// Of the function that the graph is or lies in, else null.
    Shared<CallBinding> binding;
    Hash bindingKey;
    /// What the earlier iterations gave for each scan output.
    std::vector<std::vector<Held>> scanned;

    /// Of what its nodes compute.
    Table<ValueId, Hash> keys;
    /// How many nodes of the plan have been passed.
    std::size_t done = 0;
    /// What nodes after those will need.
    std::unordered_map<ValueId, Held> live;
};

using ActivationPtr = std::shared_ptr<Activation>;

} // namespace graft
