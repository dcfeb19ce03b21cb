#pragma once

#include "core/runtime/runtime_install.h"

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

namespace graft {

/// The foreign code that the user has chosen: the runtime, and the custom-op libraries that every model is loaded with.
struct PluginLibraries {
    std::vector<std::filesystem::path> paths;
    /// Rises with each change, also when a file is to be read anew.
    std::uint64_t revision = 0;
    RuntimeInstall runtime;
};

/// Gives them as they are now, on any thread.
using PluginLibrarySource = std::function<PluginLibraries()>;

} // namespace graft
