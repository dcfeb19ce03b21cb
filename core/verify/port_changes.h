#pragma once

#include "core/infer/symbols.h"
#include "core/runtime/run_copy.h"

namespace graft {

/// How the inputs and outputs of an edited model relate to the values of the model before.
struct PortChanges {
    /// `models` is the whole row, since the last may have folded away an input that was frozen.
    PortChanges(std::span<const Model> models, bool setsBatch);

    /// For each output that has one: the earlier value that it should equal.
    std::map<ValueId, ValueId> outputs;
    /// The earlier values that the later model takes or should give.
    std::vector<ValueId> wanted;
    /// Whether the later model can be given what the earlier was given or has computed, but for the batch.
    bool inputsFit = true;
    /// Sizes other than the batch that were these numbers and are names. The model must also run at others.
    DimValues opened;
    /// Names of the earlier model that are numbers in the later.
    DimValues pinned;
    /// Inputs of the earlier model that have become constants.
    ValueData frozen;

    /// The axis of each input whose batch was fixed and has changed.
    std::map<ValueId, std::size_t> batchAxes;
    std::int64_t oldBatch = 1;
    /// 0 if it is a name.
    std::int64_t newBatch = 0;

private:
    struct Resized;

    void matchInputs(const Model& before, const Model& after, bool setsBatch);
    void findBatch(const std::vector<Resized>& resized, bool setsBatch);
    void findFrozenInputs(std::span<const Model> models);
    void matchOutputs(const Model& before, const Model& after);
};

} // namespace graft
