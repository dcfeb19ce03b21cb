#pragma once

#include "core/judge/discrepancy.h"
#include "core/trial/trial_runner.h"

namespace graft {

/// Where two versions of a model part, as found by stepping through both. Nodes are those of the later version.
struct Divergence {
    /// The first node whose result differs, and is not among the magnifiers. None if there is none.
    NodeId node;
    ValueId value;
    Discrepancy found;
    /// The nodes up to there that add the most to the error, the worst first.
    std::vector<NodeId> worstNodes;
    /// Nodes that compute what they did, but turn rounding in their inputs into a large difference, as an ArgMax does
    /// with a tie. The search goes on from each with the earlier version's result.
    std::vector<NodeId> magnifiers;
    /// With that done.
    bool outputsAgree = true;
};

struct DivergenceSearch {
    ValueData inputsBefore;
    ValueData inputsAfter;
    /// For each output of the later version that is compared: the value of the earlier that it should equal. Other
    /// values are matched by their ids.
    std::map<ValueId, ValueId> outputs;
    Tolerance tolerance;
    /// If the later version runs on a batch: takes the sample that the earlier runs on out of one of its values.
    std::function<Datum(const Datum& batch, const Datum& expected)> sampleOf;
};

Divergence findDivergence(TrialRunner& before, TrialRunner& after, const DivergenceSearch& search);

} // namespace graft
