#pragma once

#include "core/answers/answer_choice.h"

namespace graft {

/// What the outputs among `values` mean, for the first sample of the batch. Throws FaultyOutput for NaN or Inf, and
/// Error if the companions or the settings cannot be followed.
Answer readAnswer(const Model& model, const Companions& companions, const Inputs& inputs, const ValueData& values);

/// The likeliest classes of one output. Empty unless it holds class scores that are numbers.
std::vector<Candidate> topClassesOf(const Model& model, const Companions& companions, const OutputView& output);

/// For a model that gives embeddings, two texts or two files are two samples to be compared, and not one pair. Returns
/// the second, and takes it out of `spec`.
std::optional<InputSpec> takeSecondSample(const Model& model, const Shapes& shapes, InputSpec& spec);

} // namespace graft
