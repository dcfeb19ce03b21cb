#pragma once

#include "core/runtime/run_copy.h"

namespace graft {

/// Writes the `wanted` of `values`: into a .npz file if the path ends so, and else into a folder of output_K.pb files.
/// Returns a warning, or nothing.
std::string writeRunOutputs(const Model& model, const Shapes& shapes, std::span<const ValueId> wanted,
                            const ValueData& values, const std::filesystem::path& path);

} // namespace graft
