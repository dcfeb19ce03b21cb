#pragma once

namespace graft::cli {

/// Runs the subcommand that the arguments name, or else the window. Returns the exit code.
int dispatch(int argc, char** argv);

} // namespace graft::cli
