#pragma once

#include "core/samples/inputs.h"

namespace graft {

// A trial is a run that Graft makes of its own accord, to verify an edit or to measure ranges.

/// What the user has said of the inputs of trials. Data goes by the ids of the inputs, which outlast a renaming.
struct TrialInputs {
    /// One for each set that the user gave.
    std::vector<ValueData> given;
    DimValues dims;
    std::uint64_t seed = 0;
    /// What those were read from, for work that streams all samples.
    InputSpec source;

    /// Reads the files of `spec`, which is for `model`. Throws if they do not fit it.
    static TrialInputs read(const Model& model, const InputSpec& spec);

    /// The sets that hold data of the right type and shape for each input of this model.
    std::vector<ValueData> fitting(const Model& model) const;
};

/// Gives them for a model, on any thread.
using TrialInputSource = std::function<TrialInputs(const Model&)>;

/// Runs a model on inputs and returns what it computed. Throws if the model does not run on them.
using TrialRun = std::function<ValueData(const ValueData&)>;

/// Finds inputs on which a model runs: the given sets that fit it, or else made-up ones at two sizes, the second with
/// negative numbers and a gap in each mask. With fixed sizes the second is enough, unless it gives NaN. Throws the
/// first error of `run` if the model runs on none.
std::vector<ValueData> findTrials(const Model& model, const Shapes& shapes, const TrialInputs& inputs,
                                  const TrialRun& run);

/// The size that each name of the model's inputs has in this data.
DimValues sizesIn(const Model& model, const ValueData& inputs);

} // namespace graft
