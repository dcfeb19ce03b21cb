#pragma once

#include "core/samples/inputs.h"

namespace graft {

/// Reads the file as the companions say: as its samples, or as log-mel features. `declared` are the sizes of the input,
/// with -1 for free ones. It adds the sound, and notes on it, to `inputs`.
Tensor readSoundInput(const std::filesystem::path& path, const Dims& declared, const InputSpec& spec, Inputs& inputs);

/// The sampling rate that the settings, the companions or the model's metadata name.
std::optional<int> samplingRateOf(const Companions& companions);

} // namespace graft
