#include "core/runtime/worker_client.h"

#include "core/io/state_folder.h"
#include "core/runtime/plugin_paths.h"

#include <QCoreApplication>
#include <QProcess>

#include <csignal>

namespace graft {
namespace {

std::string causeOfDeath(QProcess& process) {
    const std::string said = process.readAllStandardError().trimmed().right(400).toStdString();
    const std::string lastWords = said.empty() ? "" : " It said: " + said;
    if (process.exitStatus() == QProcess::NormalExit)
        return formatted("The runtime's process ended with code {}.{}", process.exitCode(), lastWords);
    if (process.exitCode() == SIGKILL)
        return "The runtime's process was killed, most likely for lack of memory.";
    return formatted("The runtime's process crashed (signal {}).{}", process.exitCode(), lastWords);
}

} // namespace

WorkerClient::WorkerClient() : m_codec(scratch(), "graft-in") {}

WorkerClient::~WorkerClient() {
    stop();
}

qint64 WorkerClient::processId() const {
    return m_process ? m_process->processId() : 0;
}

void WorkerClient::start() {
    const QString program = QCoreApplication::applicationDirPath() + "/graft-worker";
    m_process = std::make_unique<QProcess>();
    m_process->start(program, {pathText(scratch())});
    if (!m_process->waitForStarted())
        fail("Cannot start {}: {}.", program.toStdString(), m_process->errorString().toStdString());
}

void WorkerClient::stop() {
    if (!m_process)
        return;
    m_process->kill();
    m_process->waitForFinished();
    m_process.reset();
}

QByteArray WorkerClient::read(qint64 size, QDeadlineTimer deadline, const Progress& progress) {
    constexpr int pollMs = 20;
    while (m_process->bytesAvailable() < size) {
        if (progress.stop.stop_requested()) {
            stop();
            throw Cancelled();
        }
        if (m_process->state() == QProcess::NotRunning) {
            m_wasKilled = m_process->exitStatus() == QProcess::CrashExit && m_process->exitCode() == SIGKILL;
            throw WorkerDeath(causeOfDeath(*m_process));
        }
        if (deadline.hasExpired()) {
            stop();
            throw WorkerHang();
        }
        m_process->waitForReadyRead(pollMs);
    }
    return m_process->read(size);
}

RunReply WorkerClient::send(const RunRequest& request, const Progress& progress) {
    progress.check();
    PluginPaths plugins = pluginPaths();
    // A library cannot be unloaded safely, and its file may have been built anew.
    if (std::exchange(m_pluginRevision, plugins.revision) != plugins.revision)
        stop();
    if (request.options.engine.kind != Engine::Kind::Ort)
        plugins.paths.push_back(enginePluginPath());
    if (!m_process || m_process->state() == QProcess::NotRunning || m_process->waitForFinished(0))
        start();
    m_process->write(m_codec.encode(request, request.plugins.empty() ? plugins.paths : request.plugins));
    const auto deadline =
        request.patience.count() > 0 ? QDeadlineTimer(request.patience) : QDeadlineTimer(QDeadlineTimer::Forever);
    const qint64 size = Codec::messageSize(read(Codec::headerSize, deadline, progress));
    RunReply reply = m_codec.decodeReply(read(size, deadline, progress));
    if (!reply.error.empty())
        throw WorkerError(reply.error);
    return reply;
}

std::vector<Datum> WorkerClient::run(const RunRequest& request, const Progress& progress) {
    RunReply reply = send(request, progress);
    if (reply.values.size() != request.fetch.size())
        throw WorkerError("The runtime's process gave a reply that makes no sense.");
    return std::move(reply.values);
}

} // namespace graft
