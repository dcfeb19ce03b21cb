#pragma once

#include <filesystem>
#include <vector>

namespace graft {

/// The custom-op libraries that each worker of this process is given.
struct PluginPaths {
    std::vector<std::filesystem::path> paths;
    /// Rises with each change, after which workers start afresh.
    std::uint64_t revision = 0;
};

// Any thread may call these.
PluginPaths pluginPaths();
void setPluginPaths(std::vector<std::filesystem::path> paths);

/// The library of the oneDNN engine, which comes with Graft.
std::filesystem::path enginePluginPath();

} // namespace graft
