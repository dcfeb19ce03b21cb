#pragma once

#include "core/debug/value_store.h"
#include "core/judge/discrepancy.h"
#include "core/runtime/runtime_options.h"
#include "core/samples/inputs.h"

namespace graft {

/// A value of the first model beside its counterpart, over all sets of inputs, calls and iterations.
struct ComparedValue {
    ValueId value;
    NodeId node;
    /// What the other model calls it.
    std::string counterpart;
    bool isOutput = false;
    Discrepancy worst;
    /// What the node adds when it is given the same inputs in both models. None where that could not be tried.
    std::optional<Discrepancy> own;
    Agreement topOne;
    /// Of a first divergence: a node that feeds it in the other model alone, described.
    std::string insertedBefore;

    void add(const Discrepancy& found);
    /// The mean of each figure. That of SQNR is over the runs that differed.
    Discrepancy mean() const;

private:
    Discrepancy m_sums{.cosine = 0, .sqnr = 0};
    std::size_t m_count = 0;
    std::size_t m_unequal = 0;
};

/// What one Q/DQ pair does to the outputs when it is the only one left.
struct PairEffect {
    NodeId quantise;
    Discrepancy onOutputs;
    Agreement topOne;
};

struct Comparison {
    /// In the order in which the first model computes them.
    std::vector<ComparedValue> values;
    /// The first of those that is beyond the tolerance, as an index. Inside a function, it is the call's output.
    std::optional<std::size_t> firstDivergence;
    /// The value inside that call.
    std::optional<std::size_t> insideCall;
    /// If that lies in a Loop or Scan: the iteration, from 0, in which it first differs.
    std::optional<std::int64_t> iteration;
    std::size_t sets = 0;
    /// Values of the first model that have no counterpart.
    std::size_t unmatched = 0;
    Tolerance tolerance;
    /// The most harmful first.
    std::vector<PairEffect> pairs;
    std::vector<std::string> warnings;
    /// Outputs of the first model that were not compared on every set of inputs.
    std::vector<ValueId> unmatchedOutputs;
    /// The counterparts are modules of the framework that the model came from, and `unmatched` counts those.
    bool isAgainstModules = false;

    // Only of two runtimes or providers.
    /// The nodes of the first divergence, which are several if nothing between them can be seen.
    std::vector<NodeId> suspects;
    /// Theirs, from 0.
    std::optional<std::size_t> partition;
    /// Sentences that follow the findings.
    std::vector<std::string> remarks;

    /// Sentences on where the models part, and on what is left of that at the outputs.
    std::vector<std::string> findings(const Model& first) const;
};

struct CompareOptions {
    /// For the first model. May name a folder of sets.
    InputSpec inputs;
    /// Its engine runs the second model only, so that the first is the reference.
    RuntimeOptions runtime;
    /// For both models together.
    std::uint64_t budget = ValueStore::usualBudget;
    ChosenTolerance tolerance;
};

// Each runs two models node by node, in step with each other.

/// SQNR takes the first as the signal, or with `isSecondReference`, the second.
Comparison compareModels(const Model& first, const Model& second, const CompareOptions& options, Runtime& runtime,
                         const Progress& progress = {}, bool isSecondReference = false);
/// With what the runtime makes of it at the level of `options.runtime`, or at the highest if that is off.
Comparison compareWithOptimised(const Model& model, const CompareOptions& options, Runtime& runtime,
                                const Progress& progress = {});
/// With itself on the engine of `options.runtime`.
Comparison compareWithEngine(const Model& model, const CompareOptions& options, Runtime& runtime,
                             const Progress& progress = {});
/// With itself less the Q/DQ pairs on activations, which are also ranked.
Comparison compareWithUnquantised(const Model& model, const CompareOptions& options, Runtime& runtime,
                                  const Progress& progress = {});

/// "41.3 dB"; "equal" for no noise at all.
std::string sqnrText(double sqnr);

} // namespace graft
