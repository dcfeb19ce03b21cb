#pragma once

#include "app/cli/session.h"

#include <CLI/CLI.hpp>

#include <memory>

namespace graft::cli {

enum ExitCode : std::uint8_t { Fine = 0, Found = 1, Failed = 2 };

/// One word after "graft". It holds its own options, makes a request of them, and prints the result.
class Subcommand {
public:
    Subcommand() = default;
    Subcommand(const Subcommand&) = delete;
    Subcommand& operator=(const Subcommand&) = delete;
    virtual ~Subcommand() = default;

    /// Adds itself to the parser, with its options bound to its members.
    virtual CLI::App& addTo(CLI::App& program) = 0;
    /// Throws Error if it cannot do its job.
    virtual ExitCode run(Session& session) = 0;

    /// Whether it paints, and so needs Qt's fonts.
    virtual bool paints() const { return false; }
    /// Whether run() opens a window.
    virtual bool showsWindow() const { return false; }
    /// Whether run() does many pieces of work, and gives each an OutputGuard of its own.
    virtual bool guardsItsWork() const { return false; }
    /// Set if the options ask for the window in place of run(): the model to open, and the one to show it against.
    virtual std::optional<std::pair<std::string, std::string>> diffInWindow() const { return std::nullopt; }
};

/// One of each, in the order of the help.
std::vector<std::unique_ptr<Subcommand>> makeSubcommands();

} // namespace graft::cli
