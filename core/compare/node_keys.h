#pragma once

#include "core/base/hashing.h"
#include "core/base/progress.h"
#include "core/model/model.h"

namespace graft {

/// What a node can be known by in another model. No name goes into any of them.
struct NodeKeys {
    /// Of itself, of it with all before it, and of it with all after it.
    struct Scopes {
        Hash own;
        Hash upstream;
        Hash downstream;
    };
    /// With attributes and the start of each weight.
    Scopes exact;
    /// Op types alone, and blind to nodes that only change a value's type.
    Scopes loose;
    bool hasWeights = false;
};

struct KeyedGraph {
    /// In order, without Constant nodes.
    std::vector<NodeId> nodes;
    Table<NodeId, NodeKeys> keys;
};

/// `outerKey` stands for a value that the graph is given or captures, and is equal for its partner.
KeyedGraph keyedGraph(const Model& model, GraphId graph, const std::function<Hash(ValueId)>& outerKey,
                      const Progress& progress);

/// A Cast, an Identity, or either half of a Q/DQ pair.
bool onlyRetypes(const Node& node);

} // namespace graft
