#pragma once

#include "core/runtime/run_copy.h"

namespace graft::bench {

/// A call that runs the file in ONNX Runtime in this process, with nothing of Graft in between. The session has the
/// runtime's default options, but its threads rest between runs, so that they take no time from the peer's turn.
std::function<void()> bareRun(const std::filesystem::path& path, const Model& model, const ValueData& inputs);

} // namespace graft::bench
