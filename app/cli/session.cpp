#include "app/cli/session.h"

#include "core/io/open.h"
#include "core/io/output_guard.h"
#include "core/runtime/worker/worker_runtime.h"

namespace graft::cli {

Session::Session(std::stop_token stop, bool isQuiet)
    : m_terminal(std::move(stop), isQuiet),
      m_runtimes(workerRuntimes(m_plugins.libraries(),
                                [](const std::string& warning) { printMessage("warning: " + warning); })) {}

JobContext Session::jobContext() const {
    return {m_runtimes, [this](const std::string& stage) { return m_terminal.start(stage); }};
}

Model Session::open(const std::filesystem::path& path) const {
    if (holds(path))
        return m_held.at(path);
    return openModel(path, m_terminal.start("Opening")).model;
}

void Session::loadPlugin(const std::filesystem::path& path) {
    OutputGuard::noteRead(path);
    m_plugins.add(readPlugin(path, m_runtimes, m_terminal.start("Loading " + path.filename().string())));
}

void Session::useRuntime(const std::filesystem::path& path) {
    m_plugins.setRuntime(RuntimeInstall::find(path));
    requireUsable(*m_runtimes(), m_terminal.start("Starting the runtime"));
}

} // namespace graft::cli
