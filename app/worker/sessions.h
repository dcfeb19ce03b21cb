#pragma once

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <worker_messages.pb.h>

namespace graft {

/// What a session is for, which decides its threads and its memory.
enum class SessionUse : std::uint8_t {
    /// One run or none. It shares its threads with other sessions, and so starts quickly.
    Brief,
    /// Many runs, between which Graft works.
    Repeated,
    /// It is set up as any program would have it.
    Timed,
};

struct SessionPurpose {
    SessionUse use = SessionUse::Brief;
    /// If set, the runtime's profiler is on, and writes a file whose path starts so.
    std::string profilePrefix;
    /// If set, the runtime writes the model here as it has optimised it.
    std::string optimisedCopy;
};

Ort::Session loadSession(const message::Model& model, const SessionPurpose& purpose);
/// Starts the runtime, if that has yet to be done.
Ort::Env& environment();
/// "CPU" for the runtime's "CPUExecutionProvider".
std::vector<std::string> providerNames();

} // namespace graft
