#pragma once

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <filesystem>
#include <worker_messages.pb.h>

namespace graft {

// Custom-op libraries. Each is loaded once, and never unloaded. Both functions throw an Error that says why a library
// is of no use.

/// Adds to the reply what the library's callbacks tell of each op, and its declarations if it was made with Graft's
/// SDK.
void describeLibrary(const std::filesystem::path& path, message::Reply& reply);
/// Adds those ops of the model's libraries that the model may use.
void addCustomOps(Ort::SessionOptions& options, const message::Model& model);

} // namespace graft
