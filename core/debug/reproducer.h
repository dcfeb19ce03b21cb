#pragma once

#include "core/debug/debugger.h"

namespace graft {

/// Writes one node with its weights as `model.onnx`, and what the run fed it as `test_data_set_0/input_K.pb`, into a
/// folder that is new or empty. If the node has run, its outputs go with them.
void saveReproducer(Debugger& debugger, NodeId id, const std::filesystem::path& folder, const Progress& progress = {});

} // namespace graft
