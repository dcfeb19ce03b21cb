#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace graft {

/// Pairs of ids, from either side. Each is empty where the other model has none.
template <class Id>
struct Pairs {
    Table<Id, Id> inB;
    Table<Id, Id> inA;

    bool areFree(Id a, Id b) const { return a && b && !inB[a] && !inA[b]; }
    void add(Id a, Id b) {
        inB.edit(a) = b;
        inA.edit(b) = a;
    }
};

/// Which parts of a model A are which parts of a model B. It goes by wiring, attributes and weights, and by names only
/// where those leave a choice. Constant nodes count as weights, and weights are not paired: their users are.
struct Matching {
    Pairs<GraphId> graphs;
    Pairs<NodeId> nodes;
    /// The inputs of graphs and the outputs of nodes.
    Pairs<ValueId> values;
    /// Of A: its partner has the same op and attributes, and weights that start alike.
    Table<NodeId, bool> isAlike;
};

Matching matchModels(const Model& a, const Model& b, const Progress& progress = {});

} // namespace graft
