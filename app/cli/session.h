#pragma once

#include "app/cli/terminal.h"
#include "core/jobs/job_context.h"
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
    void loadPlugin(const std::filesystem::path& path);
    /// Throws if there is no runtime at that path, or it cannot be used.
    void useRuntime(const std::filesystem::path& path);
    const PluginSet& plugins() const { return m_plugins; }

private:
    Terminal m_terminal;
    PluginSet m_plugins;
    RuntimeFactory m_runtimes;
};

} // namespace graft::cli
