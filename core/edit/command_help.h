#pragma once

#include "core/edit/command.h"

namespace graft {

/// A few lines on each command: its usage, summary, options and example.
std::string helpOfAllCommands();
/// A page on one: also what its arguments are, and what is verified. It ends before the example.
std::string helpOfCommand(const Command& command);

} // namespace graft
