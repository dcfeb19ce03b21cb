#pragma once

#include "app/serve/call.h"
#include "core/verify/verification.h"

namespace graft::serve {

/// The script of an `edit` request. It applies and verifies the commands, throws if either fails, and else writes what
/// the client is to be told into `reply`.
Editor::Script editScript(ServerParts& parts, const Fields& fields, const std::shared_ptr<QJsonObject>& reply);

/// The work of a `verify` request, for the applied steps from `first` on. It throws if they fail.
std::function<QJsonObject(const Progress&)> verifyWork(ServerParts& parts, const Fields& fields, const Editor& editor,
                                                       std::size_t first);

} // namespace graft::serve
