#pragma once

#include "core/runtime/lowering.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <filesystem>

namespace graft {

// The build of ONNX Runtime that this process calls.

/// To be called once, before any other use of the runtime. With no path it is the one that Graft is linked to. Throws
/// SetupFailure.
void openRuntime(const std::filesystem::path& library);
const OrtApiBase& runtimeBase();

/// Starts the runtime, if that has yet to be done.
Ort::Env& environment();
const RuntimeLimits& runtimeLimits();
/// A serialized model of one plain node.
std::string probeModel(int irVersion = 10, int opset = 17);

struct LogLine {
    OrtLoggingLevel severity = ORT_LOGGING_LEVEL_INFO;
    std::string text;
};

/// Keeps what the runtime and its providers log at that level or above while it lives. There is one at a time.
class LogRecorder {
public:
    explicit LogRecorder(OrtLoggingLevel level);
    ~LogRecorder();
    LogRecorder(const LogRecorder&) = delete;
    LogRecorder& operator=(const LogRecorder&) = delete;

    std::vector<LogLine> lines() const;
};

} // namespace graft
