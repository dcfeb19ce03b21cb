#pragma once

#include "core/check/problems.h"
#include "core/runtime/runtime.h"

namespace graft {

struct NodePlacement {
    /// Empty for a Constant, and for a node of a function that nothing calls.
    std::string provider;
    /// From 0. None on the CPU, unless that was asked for.
    std::optional<std::size_t> partition;
    /// The runtime folded, fused or dropped it before any provider saw it. It has the place of its neighbor.
    bool isRemoved = false;
    /// Of a node that fell back, as far as they are known.
    std::string reason;
    Fix fix;
};

/// Nodes that a provider runs without waiting for another.
struct Partition {
    std::string provider;
    /// In the order in which they can run, without those that were removed.
    std::vector<NodeId> nodes;
};

/// A value that one provider makes and another reads. The model's own inputs and outputs are none.
struct CopiedValue {
    ValueId value;
    std::string from;
    std::string to;
};

/// Which provider took each node of a model.
struct Placement {
    Model model;
    /// The one that was asked for.
    std::string provider;
    Table<NodeId, NodePlacement> nodes;
    /// Those that are compiled come first, in the order in which the runtime numbers them.
    std::vector<Partition> partitions;
    std::vector<CopiedValue> copies;

    bool fellBack(NodeId id) const;
    /// All that have a provider, graph by graph in file order.
    std::vector<NodeId> placedNodes() const;
    /// "QNN takes 170 of 827 nodes, in 25 partitions with 98 copies between providers."
    std::string summary() const;
};

/// Loads the model as a program would, and runs nothing. A call of a local function is on the CPU if any of its nodes
/// is.
Placement findPlacement(const Model& model, const RuntimeOptions& options, Runtime& runtime, const Progress& progress);

} // namespace graft
