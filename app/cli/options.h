#pragma once

// The options that several subcommands take alike.

#include "app/cli/terminal.h"
#include "core/judge/tolerance.h"

#include <CLI/CLI.hpp>

namespace graft::cli {

CLI::App& addSubcommand(CLI::App& program, const std::string& name, const std::string& summary,
                        const std::string& examples);
void addModel(CLI::App& command, std::string& path);
/// An option that may be given several times, with one value each.
void addList(CLI::App& command, const std::string& name, std::vector<std::string>& list, const std::string& value,
             const std::string& help);
void addJson(CLI::App& command, bool& json);
/// For an option that an unset variable of the shell must not quietly turn off.
CLI::Validator notEmpty();
void addDims(CLI::App& command, std::vector<std::string>& dims);
void addTolerances(CLI::App& command, ChosenTolerance& tolerance);

} // namespace graft::cli
