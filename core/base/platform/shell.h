#pragma once

#include "core/base/progress.h"

#include <chrono>
#include <optional>
#include <string>

namespace graft {

struct ShellResult {
    /// None if it ran out of time. A signal gives 128 and its number, as in a shell.
    std::optional<int> exitCode;
    /// The end of what it wrote to either stream.
    std::string output;

    /// The shell could not find or start the program.
    bool didNotStart() const;
};

/// Runs a line that the user typed. When it ends, runs out of time or is cancelled, all that it started is ended too.
ShellResult runInShell(const std::string& command, std::chrono::seconds timeLimit, const Progress& progress);
/// As one word of such a line, whatever it holds.
std::string shellQuoted(std::string_view word);

} // namespace graft
