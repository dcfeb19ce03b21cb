#pragma once

#include "app/cli/terminal.h"
#include "core/jobs/job_context.h"
#include "core/model/model.h"
#include "core/plugins/plugin_set.h"

namespace graft::cli {

/// What one call of a subcommand works with: the terminal, the plugins, and the runtimes that have those.
class Session {
public:
    Session(std::stop_token stop, bool isQuiet);

    const Terminal& terminal() const { return m_terminal; }
    /// Its stages show on the terminal.
    JobContext jobContext() const;

    /// Shows the progress of reading the file.
    Model open(const std::filesystem::path& path) const;
    /// From now on these paths stand for models in memory, whatever their files hold.
    void hold(std::map<std::filesystem::path, Model> models) { m_held = std::move(models); }
    bool holds(const std::filesystem::path& path) const { return m_held.contains(path); }
    void loadPlugin(const std::filesystem::path& path);
    /// Throws if there is no runtime at that path, or it cannot be used.
    void useRuntime(const std::filesystem::path& path);
    const PluginSet& plugins() const { return m_plugins; }
    PluginSet& plugins() { return m_plugins; }

private:
    Terminal m_terminal;
    PluginSet m_plugins;
    RuntimeFactory m_runtimes;
    std::map<std::filesystem::path, Model> m_held;
};

} // namespace graft::cli
