#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace graft {

/// The folder beside the user's settings file where the window keeps the ops declared in it. It may not exist yet.
std::filesystem::path keptDeclarationsFolder();

/// Declares the ops of each `.ops` file in that folder. A file with mistakes declares nothing, and does not stop the
/// others. Returns one line for each mistake.
std::vector<std::string> declareKeptOps();

} // namespace graft
