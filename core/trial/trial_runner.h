#pragma once

#include "core/runtime/run_session.h"
#include "core/trial/loop_limits.h"
#include "core/trial/trial_copies.h"

namespace graft {

/// Runs one model for trials: repeatably, in true float16, and never for ever. Runs throw if the model fails. The
/// runtime keeps the last session, so a row of like runs loads the model once.
class TrialRunner {
public:
    TrialRunner(const Model& model, const Shapes& shapes, Runtime& runtime, const Progress& progress,
                Noise noise = Noise::Seeded);

    /// What it runs, for stepping through. Its values of float16 are rounded only by being stepped.
    const Model& model() const { return m_limits.model(); }
    const Shapes& shapes() const { return m_shapes; }
    Runtime& runtime() const { return m_runtime; }
    const Progress& progress() const { return m_progress; }

    /// Runs the nodes of the main graph that lie between `known` and `wanted`, and returns the data of both.
    ValueData run(ValueData known, const std::vector<ValueId>& wanted, bool optimise = false);

    /// The runtime's time to load a model grows with the square of its nodes, so run() takes a large one in parts.
    bool canLoadWhole() const;
    /// Runs the model as a program that loads its file would: with its declared types, and optimised.
    ValueData runAsSaved(ValueData inputs);

private:
    void requireFewCalls() const;
    std::vector<NodeId> nodesBetween(const ValueData& known, const std::vector<ValueId>& wanted) const;
    void runPart(std::span<const NodeId> nodes, const std::vector<ValueId>& fetch, bool optimise, ValueData& values);

    const Shapes& m_shapes;
    Runtime& m_runtime;
    Progress m_progress;
    LoopLimits m_limits;
    RunCopier m_roundedCopier;
    std::optional<RunCopier> m_plainCopier;
};

} // namespace graft
