#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

namespace graft {

/// The custom-op libraries that every model is loaded with.
struct PluginLibraries {
    std::vector<std::filesystem::path> paths;
    /// Rises with each change, also when a file is to be read anew.
    std::uint64_t revision = 0;
};

/// Gives them as they are now, on any thread.
using PluginLibrarySource = std::function<PluginLibraries()>;

} // namespace graft
