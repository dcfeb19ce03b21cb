#pragma once

#include "core/base/progress.h"
#include "core/io/scratch_folder.h"
#include "core/runtime/protocol.h"

#include <QDeadlineTimer>

class QProcess;

namespace graft {

/// The runtime refused a model, or the worker died.
class WorkerError : public Error {
public:
    using Error::Error;
};

class WorkerDeath : public WorkerError {
public:
    using WorkerError::WorkerError;
};

/// The request's patience ran out.
class WorkerHang : public WorkerDeath {
public:
    WorkerHang() : WorkerDeath("The runtime's process gave no answer, and was ended.") {}
};

/// Starts graft-worker when it is first needed, and again after it has died. Calls block; use it from one thread.
class WorkerClient {
public:
    WorkerClient();
    ~WorkerClient();
    WorkerClient(const WorkerClient&) = delete;
    WorkerClient& operator=(const WorkerClient&) = delete;

    /// Cancelling kills the worker, which is the only way to stop a long kernel.
    std::vector<Datum> run(const RunRequest& request, const Progress& progress);
    /// For the tasks that give a report.
    QCborValue ask(const RunRequest& request, const Progress& progress) { return send(request, progress).report; }
    /// For files that the worker is to read. It lasts as long as this client.
    const std::filesystem::path& scratch() const { return m_scratch.path(); }
    /// 0 if there is no worker.
    qint64 processId() const;
    /// Whether the last worker that died was ended from outside, as for want of memory, and did not crash.
    bool wasKilled() const { return m_wasKilled; }

private:
    void start();
    void stop();
    RunReply send(const RunRequest& request, const Progress& progress);
    QByteArray read(qint64 size, QDeadlineTimer deadline, const Progress& progress);

    ScratchFolder m_scratch{ScratchFolder::Purpose::Run};
    Codec m_codec;
    std::unique_ptr<QProcess> m_process;
    std::uint64_t m_pluginRevision = 0;
    bool m_wasKilled = false;
};

} // namespace graft
