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
    /// The runtime logs why a provider leaves a node, and notes which takes each.
    bool explainsAssignment = false;
};

/// A model that is newer than the runtime is lowered, if it may be. With another provider than the CPU's, it notes in
/// `reply` whether that took any node.
Ort::Session loadSession(const message::Model& model, const SessionPurpose& purpose, message::Reply* reply = nullptr);
/// Loads the model, and adds to the reply which provider took each node, and what the log says of nodes.
void describeAssignment(const message::Model& model, message::Reply& reply);

} // namespace graft
