#pragma once

#include "core/quantize/arithmetic/value_histogram.h"
#include "core/quantize/staged_run.h"
#include "core/quantize/stored_weight.h"

namespace graft {

/// What the samples have shown of a model, and its weights as rounded in that light.
struct Calibration {
    std::map<ValueId, ActivationGrid> grids;
    /// Each has an entry for every layer. The weights are in the first form of the layer's ladder, or null for float.
    std::vector<Shared<StoredWeight>> weights;
    /// Of a static convolution: its weight for when it is spared, which gains as much from the samples.
    std::vector<Shared<StoredWeight>> weightsIfSpared;
    /// The multiplications of a layer over all samples.
    std::vector<double> work;
};

struct CalibrationTask {
    /// It gains the blobs of the rounded weights.
    Model& model;
    std::span<const Layer> layers;
    const Forms& forms;
    const QuantizeOptions& options;
    /// With none, each weight is rounded to the nearest, and the runtime is not used.
    std::span<const ShelvedSample> samples;
    Runtime& runtime;
    Shelf& shelf;
};

/// Runs the samples once. A weight is rounded as soon as all that it reads has been seen.
Calibration calibrate(const CalibrationTask& task, const Progress& progress);

} // namespace graft
