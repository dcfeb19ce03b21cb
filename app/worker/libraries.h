#pragma once

#include "core/runtime/protocol.h"

#include <QCborMap>
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace graft {

// Custom-op libraries. Each is loaded once, and never unloaded. Both throw an Error that says why one is of no use.

/// What its OrtCustomOp callbacks tell of each op, and the declarations of a library that was made with Graft's SDK.
QCborMap describeLibrary(const std::filesystem::path& path);
/// Those ops of the request's plugins that its model may use.
void addCustomOps(Ort::SessionOptions& options, const RunRequest& request);

} // namespace graft
