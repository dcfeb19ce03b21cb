#pragma once

#include "core/run/protocol.h"

namespace graft {

/// Runs one request in ONNX Runtime. Throws with the runtime's own words.
std::vector<Datum> runInRuntime(const RunRequest& request);
/// Throws what ONNX's checker has against the model.
void runChecker(const std::string& model);

/// Answers requests from standard input until it ends, then removes the scratch folder.
void serve(const std::filesystem::path& scratch);

} // namespace graft
