#pragma once

#include "core/runtime/run_session.h"

namespace graft {

/// A model with data for its inputs.
struct TestCase {
    Model model;
    ValueData inputs;
    /// Some inputs had to be made up, since the reference cannot compute what the whole model has there.
    bool hasMadeUpInputs = false;

    /// Constants do not count.
    std::size_t nodeCount() const;
};

/// Runs a case in one go, and returns its outputs in their order. Throws RuntimeFailure in the user's names.
std::vector<Datum> runCase(const TestCase& test, Runtime& runtime, const RuntimeOptions& options,
                           const Progress& progress);

/// Cuts models out of the main graph of another, and gives them what their inputs hold in a run of that.
class ModelCutter {
public:
    ModelCutter(TestCase whole, Runtime& reference, RuntimeOptions options, const Progress& progress);

    const Model& model() const { return m_whole.model; }
    /// What the others read of these nodes becomes outputs.
    TestCase cut(const std::vector<NodeId>& nodes);

private:
    /// Empty if the reference fails.
    ValueData compute(const std::vector<ValueId>& wanted);

    TestCase m_whole;
    Shapes m_shapes;
    Runtime& m_reference;
    RuntimeOptions m_options;
    Progress m_progress;
};

} // namespace graft
