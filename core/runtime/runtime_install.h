#pragma once

#include <filesystem>
#include <vector>

namespace graft {

/// Of the build that comes with Graft.
constexpr std::string_view builtInRuntimeVersion = "1.24";

/// A build of ONNX Runtime on this machine. The default is the one that comes with Graft.
struct RuntimeInstall {
    /// What the user named, as an absolute path.
    std::filesystem::path source;
    std::filesystem::path library;
    /// The libraries of the plugin providers that are installed with it.
    std::vector<std::filesystem::path> providerPlugins;
    /// Where its providers find what they are linked to, such as CUDA's wheels.
    std::vector<std::filesystem::path> libraryFolders;

    bool operator==(const RuntimeInstall&) const = default;
    bool isBuiltIn() const { return library.empty(); }

    /// From a library or its folder; a Python environment, its interpreter or its folder of packages; or the word
    /// "builtin". It only looks at the names of files, and throws if it finds no runtime.
    static RuntimeInstall find(const std::filesystem::path& given);
};

} // namespace graft
