#pragma once

// What the command line needs of the terminal.

#include <cstdio>
#include <stop_token>

namespace graft {

/// Whether standard error is a terminal that can erase a line.
bool errorsGoToTerminal();

/// From now on Ctrl+C asks the work to stop. If that takes more than two seconds, the process is ended without it. To
/// be called before any thread is started.
std::stop_token stopOnInterrupt();

/// Returns standard output for the caller alone. From now on what anything else prints goes to standard error, and a
/// write to a closed pipe only fails.
std::FILE* takeStandardOutput();

/// Ends the process as Ctrl+C would have, so that a shell's loop around it ends too.
[[noreturn]] void endAsInterrupted();

} // namespace graft
