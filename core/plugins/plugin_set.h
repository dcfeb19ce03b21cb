#pragma once

#include "core/plugins/plugin.h"
#include "core/runtime/plugin_libraries.h"

namespace graft {

/// The plugins that the user has loaded. While it lives, their ops are in the catalogue of ops, so a program has one.
/// It is for the main thread.
class PluginSet {
public:
    PluginSet();
    ~PluginSet();
    PluginSet(const PluginSet&) = delete;
    PluginSet& operator=(const PluginSet&) = delete;

    /// It takes the place of an earlier reading of its file. Throws, and changes nothing, if another plugin has one of
    /// its ops.
    void add(Plugin plugin);
    void remove(const std::filesystem::path& path);
    /// The build of ONNX Runtime that they and all models run on from now on.
    void setRuntime(RuntimeInstall runtime);
    RuntimeInstall runtime() const { return libraries()().runtime; }
    /// Whether setRuntime() has been called, if only with Graft's own build.
    bool hasChosenRuntime() const { return m_hasChosenRuntime; }

    const std::vector<Plugin>& all() const { return m_plugins; }
    /// Null if that file is not loaded.
    const Plugin* find(const std::filesystem::path& path) const;
    /// For the runtimes. It follows later changes, and may outlive the set.
    PluginLibrarySource libraries() const;

private:
    struct SharedLibraries;

    void publish();

    std::vector<Plugin> m_plugins;
    std::shared_ptr<SharedLibraries> m_libraries;
    bool m_hasChosenRuntime = false;
};

} // namespace graft
