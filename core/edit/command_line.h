#pragma once

#include "core/edit/command.h"

#include <filesystem>

namespace graft {

/// The words of one command, sorted into arguments and options.
struct CommandLine {
    const Command* command = nullptr;
    Words arguments;
    /// With `--in`. A switch has no values.
    std::map<std::string, Words, std::less<>> options;

    /// Throws if there is no such command, or the words do not fit it.
    static CommandLine parse(const Words& words);
    Words words() const;
    /// Offers each argument and each value of the command's own options to be changed.
    void forEachWord(const std::function<void(const Parameter&, std::string&)>& visit);
};

/// The same words with each path among them changed, also in a command that they hold.
Words withPaths(const Words& words, const std::function<std::filesystem::path(const std::filesystem::path&)>& change);

/// What a line promises. `--force` gives the promise up, and a line that holds another command has that one's.
Outputs outputsAfter(const Words& words);

/// Applies a line in the transaction of `work`, and returns what the command has to tell.
CommandReport runCommand(const Words& words, const MeasuringRewrite& work);

/// For completion: the parameter that a word after these would stand for. Null if there is none.
const Parameter* nextParameter(const Words& words);

} // namespace graft
