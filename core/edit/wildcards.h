#pragma once

#include "core/edit/command.h"

namespace graft {

/// Wherever the command takes several nodes or values, replaces each word with `*` or `?` by the names that it matches,
/// in file order. A word that is itself a name stays. Throws if a pattern matches nothing.
void expandWildcards(const Command& command, Invocation& call);

} // namespace graft
