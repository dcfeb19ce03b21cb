#pragma once

#include "core/model/progress.h"
#include "core/run/protocol.h"

#include <QTemporaryDir>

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

/// Starts graft-worker when it is first needed, and again after it has died. Calls block; use it from one thread.
class WorkerClient {
public:
    WorkerClient();
    ~WorkerClient();
    WorkerClient(const WorkerClient&) = delete;
    WorkerClient& operator=(const WorkerClient&) = delete;

    /// Cancelling kills the worker, which is the only way to stop a long kernel.
    std::vector<Datum> run(const RunRequest& request, const Progress& progress);
    /// For files that the worker is to read. It lasts as long as this client.
    std::filesystem::path scratch() const;
    /// 0 if there is no worker.
    qint64 processId() const;

private:
    void start();
    void stop();
    QByteArray read(qint64 size, const Progress& progress);

    QTemporaryDir m_scratch;
    Codec m_codec;
    std::unique_ptr<QProcess> m_process;
};

} // namespace graft
