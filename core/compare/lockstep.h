#pragma once

#include "core/compare/comparison.h"
#include "core/compare/counterparts.h"
#include "core/debug/evaluator.h"

namespace graft {

/// Runs two models side by side, and measures each value of the first against its counterpart before either is let go.
class Lockstep {
public:
    struct Rules {
        bool isSecondReference = false;
        /// The second is the runtime's own rewrite of the first.
        bool isOptimised = false;
    };

    Lockstep(const Model& a, const Model& b, Runtime& runtime, const CompareOptions& options, Rules rules,
             const Progress& progress);

    Comparison run(const Progress& progress);

private:
    /// One graph of each model.
    struct Walk {
        ActivationPtr a;
        ActivationPtr b;
        /// Values of B that were passed before their counterparts came up.
        std::unordered_map<ValueId, Held> early;
        /// For a value of B: the latest of A that it was measured against, and whether they were equal.
        std::unordered_map<ValueId, std::pair<ValueId, bool>> measured;
        const Walk* outer = nullptr;
    };

    /// Returns whether any input was made up.
    bool compareOn(const InputSpec& spec, bool variesInputs, const Progress& progress);
    Inputs load(InputSpec spec, bool variesInputs, const Progress& progress);
    Datum fitted(const Datum& datum, ValueId input) const;
    void compareGraph(Walk& walk, const Progress& progress);
    void compareNode(Walk& walk, NodeId id, const Progress& progress);
    void compareInside(Walk& walk, NodeId id, bool outputsDiffer, const Progress& progress);
    void advanceB(Walk& walk, std::size_t done, const Progress& progress);
    Held valueInB(Walk& walk, ValueId id, const Progress& progress);
    std::optional<Discrepancy> ownError(Walk& walk, const Datum& inA, ValueId inB, const Discrepancy& whole,
                                        const Progress& progress);
    Discrepancy measure(const Datum& inA, const Datum& inB, const Progress& progress) const;
    std::size_t rowOf(ValueId id);
    std::string insertedBefore(ValueId inB) const;

    const Model& m_a;
    const Model& m_b;
    const CompareOptions& m_options;
    Rules m_rules;
    Shapes m_shapesA;
    Shapes m_shapesB;
    Matching m_matching;
    Counterparts m_counterparts;
    /// For a value of B: one of A that it is the counterpart of.
    Table<ValueId, ValueId> m_wantedBy;
    Evaluator m_first;
    Evaluator m_second;
    Comparison m_result;
    std::unordered_map<ValueId, std::size_t> m_rows;
    std::unordered_set<ValueId> m_unmatched;
    bool m_hasOverflowed = false;
    /// For this set of inputs.
    std::optional<std::size_t> m_divergence;
    std::optional<std::size_t> m_insideCall;
    std::optional<std::int64_t> m_iteration;
};

} // namespace graft
