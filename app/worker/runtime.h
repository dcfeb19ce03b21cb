#pragma once

#include "core/runtime/protocol.h"

namespace graft {

/// Throws an Error in Graft's words, or anything else in the runtime's.
RunReply perform(const RunRequest& request);
/// Throws what ONNX's checker has against the model.
void runChecker(const std::string& model);

/// Answers requests from standard input until it ends, then removes the scratch folder.
void serve(const std::filesystem::path& scratch);

} // namespace graft
