#pragma once

#include "app/worker/call.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <map>

namespace graft {

/// Does what Graft's requests ask for, and holds the models that stay loaded between them.
class Server {
public:
    /// With no `library` it runs on the runtime that Graft is linked to.
    Server(const std::filesystem::path& scratch, const std::filesystem::path& library);

    /// Returns the framed reply to the body of a request. A failure becomes an error in the reply.
    std::string answer(std::string_view requestBytes);

private:
    message::Reply perform(const message::Request& request);
    void run(Ort::Session& session, std::uint64_t handle, const message::Call& call, message::Reply& reply);

    DatumCodec m_codec;
    /// Why the runtime cannot be used. Each request is answered with it.
    std::string m_setupFailure;
    std::map<std::uint64_t, Ort::Session> m_sessions;
    HeldOutputs m_held;
};

} // namespace graft
