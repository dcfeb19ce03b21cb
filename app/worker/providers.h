#pragma once

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <filesystem>
#include <worker_messages.pb.h>

namespace graft {

// Execution providers: those that are built into the runtime, and plugins.

/// Each is loaded when it is first needed.
void setProviderPlugins(const std::vector<std::filesystem::path>& libraries);
/// Adds to the reply the providers that can be asked for, and why each other plugin cannot.
void listProviders(message::Reply& reply);
/// Adds the model's provider with its options. Throws SetupFailure, or what the runtime throws.
void addProvider(Ort::SessionOptions& options, const message::Model& model);
[[noreturn]] void failToStartProvider(const std::string& provider, std::string_view cause);

} // namespace graft
