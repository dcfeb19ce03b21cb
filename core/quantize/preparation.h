#pragma once

#include "core/quantize/quantize_options.h"
#include "core/runtime/runtime.h"

namespace graft {

/// Throws if the options do not go together, or ask for what this model cannot give.
void requireQuantizable(const Model& model, const QuantizeOptions& options);

/// Changes that keep the outputs, and let the layers be found and fused: calls are inlined, an old opset is raised, and
/// normalizations are folded into convolutions. The nodes of a kept call are kept. Returns notes for the user.
std::vector<std::string> prepareForQuantizing(Model& model, QuantizeOptions& options, const RuntimeFactory& runtimes,
                                              const Progress& progress);

/// Why a model has no layer to quantize.
std::string whyNothingToQuantize(const Model& model, std::span<const Layer> layers, const QuantizeOptions& options);
/// A sentence on the heavy nodes that are no layers and so stay float. Empty if there are none.
std::string leftOutText(const Model& model, std::span<const Layer> layers);

} // namespace graft
