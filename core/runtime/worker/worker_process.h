#pragma once

#include "core/base/progress.h"
#include "core/runtime/runtime_install.h"

#include <QDeadlineTimer>

#include <filesystem>

class QProcess;

namespace graft {

/// A running graft-worker, and the pipe to it. The process is killed with this object.
class WorkerProcess {
public:
    /// Throws if the program cannot be started.
    WorkerProcess(const std::filesystem::path& scratch, const RuntimeInstall& runtime);
    ~WorkerProcess();
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;

    bool isAlive() const;
    /// Sends a framed request, and returns the body of the reply. If the work is cancelled or the deadline passes, it
    /// kills the process, which is the only way to stop a long kernel.
    QByteArray exchange(const std::string& request, QDeadlineTimer deadline, const Progress& progress);

private:
    QByteArray read(std::size_t size, QDeadlineTimer deadline, const Progress& progress);
    void kill();

    std::unique_ptr<QProcess> m_process;
};

} // namespace graft
