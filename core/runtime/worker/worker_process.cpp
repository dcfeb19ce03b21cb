#include "core/runtime/worker/worker_process.h"

#include "core/base/platform/process.h"
#include "core/base/platform/shared_library.h"
#include "core/io/state_folder.h"
#include "core/runtime/runtime.h"
#include "core/runtime/worker/codec.h"

#include <QCoreApplication>
#include <QDir>
#include <QProcess>

namespace graft {
namespace {

RuntimeDeath deathOf(QProcess& process) {
    constexpr qsizetype maxQuoted = 400;
    const std::string said = process.readAllStandardError().trimmed().right(maxQuoted).toStdString();
    const std::string lastWords = said.empty() ? "" : " It said: " + said;
    const int code = process.exitCode();
    if (process.exitStatus() == QProcess::NormalExit)
        return {formatted("The runtime's process ended with code {}.{}", code, lastWords), false};
    if (meansKilled(code))
        return {"The runtime's process was killed, most likely for lack of memory.", true};
    return {formatted("The runtime's process crashed (signal {}).{}", code, lastWords), false};
}

QProcessEnvironment environmentFor(const RuntimeInstall& runtime) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    // Official builds and some plugins start their telemetry as they are loaded, before any call could turn it off.
    environment.insert("ORT_DISABLE_TELEMETRY", "1");
    if (runtime.libraryFolders.empty())
        return environment;
    QStringList folders = environment.value(librarySearchVariable()).split(QDir::listSeparator(), Qt::SkipEmptyParts);
    for (const std::filesystem::path& folder : runtime.libraryFolders)
        folders.append(pathText(folder));
    environment.insert(librarySearchVariable(), folders.join(QDir::listSeparator()));
    return environment;
}

} // namespace

WorkerProcess::WorkerProcess(const std::filesystem::path& scratch, const RuntimeInstall& runtime)
    : m_process(std::make_unique<QProcess>()) {
    const QString program = QCoreApplication::applicationDirPath() + "/graft-worker";
    QStringList arguments{pathText(scratch)};
    if (!runtime.isBuiltIn())
        arguments.append(pathText(runtime.library));
    for (const std::filesystem::path& plugin : runtime.providerPlugins)
        arguments.append(pathText(plugin));
    m_process->setProcessEnvironment(environmentFor(runtime));
    m_process->start(program, arguments);
    if (!m_process->waitForStarted())
        fail("Cannot start {}: {}.", program.toStdString(), m_process->errorString().toStdString());
}

WorkerProcess::~WorkerProcess() {
    kill();
}

void WorkerProcess::kill() {
    m_process->kill();
    m_process->waitForFinished();
}

bool WorkerProcess::isAlive() const {
    return m_process->state() != QProcess::NotRunning && !m_process->waitForFinished(0);
}

QByteArray WorkerProcess::exchange(const std::string& request, QDeadlineTimer deadline, const Progress& progress) {
    m_process->write(request.data(), std::ssize(request));
    const QByteArray header = read(messageHeaderSize, deadline, progress);
    return read(messageSize(header), deadline, progress);
}

QByteArray WorkerProcess::read(std::size_t size, QDeadlineTimer deadline, const Progress& progress) {
    constexpr int pollMs = 20;
    while (std::cmp_less(m_process->bytesAvailable(), size)) {
        if (progress.stop.stop_requested()) {
            kill();
            throw Cancelled();
        }
        if (m_process->state() == QProcess::NotRunning)
            throw deathOf(*m_process);
        if (deadline.hasExpired()) {
            kill();
            throw RuntimeHang();
        }
        m_process->waitForReadyRead(pollMs);
    }
    return m_process->read(static_cast<qint64>(size));
}

} // namespace graft
