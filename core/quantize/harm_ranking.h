#pragma once

#include "core/quantize/staged_run.h"

namespace graft {

struct HarmTask {
    /// The layers to measure, by their places and in file order.
    std::vector<std::size_t> layers;
    /// For all layers: a guess at their harm, by which those that are measured together share theirs.
    std::vector<double> guesses;
    /// Gives the model with just these layers quantized.
    std::function<Model(std::span<const std::size_t>)> modelWith;
    std::span<const ShelvedSample> samples;
    /// The place among answerOutputs() of the logits of a language model.
    std::optional<std::size_t> logitsPlace;
    /// How many models may be tried. With none, the guesses stand.
    std::size_t maxTrials = 0;
};

/// For all layers: the power of the error that each puts into the outputs when it alone is quantized. Such powers add
/// up. Where there are more layers than trials, neighbors are measured together, and the worst groups are split.
std::vector<double> measureHarm(const HarmTask& task, Runtime& runtime, Shelf& shelf, const Progress& progress);

} // namespace graft
