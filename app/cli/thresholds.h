#pragma once

#include "app/cli/subcommand.h"

namespace graft::cli {

// The options with which a script has a figure set the exit code.

/// A number that is not negative.
void addThreshold(CLI::App& command, const std::string& name, std::optional<double>& threshold,
                  const std::string& help);
/// A number from 0 to 1, or a percentage with its sign.
void addShare(CLI::App& command, const std::string& name, std::optional<double>& share, const std::string& help);

/// Prints the sentences on the thresholds that are missed, or that all are met. Beside JSON they go to standard error.
ExitCode reportThresholds(const std::vector<std::string>& failures, bool printsJson);

} // namespace graft::cli
