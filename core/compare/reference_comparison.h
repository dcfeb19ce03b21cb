#pragma once

#include "core/compare/comparison.h"

namespace graft {

/// Holds a model against the tensors that were recorded from the modules of its source, in a `.npz` or `.safetensors`
/// file. The counterparts of the result are the names of those modules.
///
/// A tensor with the name of an input feeds that input. The others are matched to values by name, by scope, or by shape
/// and content.
Comparison compareWithReference(const Model& model, const std::filesystem::path& file, const CompareOptions& options,
                                Runtime& runtime, const Progress& progress = {});

} // namespace graft
