#pragma once

#include "app/cli/session.h"

namespace graft::serve {

struct ServerOptions {
    /// With none, all tensors cross inside the messages.
    std::string files;
    bool showsWindow = false;
};

/// Answers the requests of docs/protocol.md, one after the other, and then ends the process.
[[noreturn]] void serveUntilInputEnds(cli::Session& session, const ServerOptions& options);

} // namespace graft::serve
