#pragma once

#include "core/io/npy.h"

namespace graft {

/// All tensors of a `.npz` or `.safetensors` file, in the order in which they are stored.
NamedTensors readNamedTensors(const std::filesystem::path& path);

} // namespace graft
