#pragma once

#include "core/runtime/protocol.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace graft {

/// The one that was kept, if it is for the same model and options.
std::shared_ptr<Ort::Session> sessionFor(const RunRequest& request);
/// Starts the runtime, if that has yet to be done.
Ort::Env& environment();
/// "CPU" for the runtime's "CPUExecutionProvider".
std::vector<std::string> providerNames();

} // namespace graft
