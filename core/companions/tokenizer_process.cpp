#include "core/companions/tokenizer_process.h"

#include "core/base/error.h"

#include <QCoreApplication>
#include <QFile>
#include <QJsonDocument>
#include <QProcess>
#include <QStandardPaths>

#include <future>

namespace graft {
namespace {

/// The one that the user names, else the one that came with Graft, else the one on the PATH.
QString pythonProgram() {
    if (const QString named = qEnvironmentVariable("GRAFT_PYTHON"); !named.isEmpty())
        return named;
    const QString own = QStandardPaths::findExecutable("python3", {QCoreApplication::applicationDirPath()});
    return own.isEmpty() ? "python3" : own;
}

QString serverScript() {
    QFile file(":/tokenizer_server.py");
    if (!file.open(QIODevice::ReadOnly))
        fail("This build of Graft lacks its script for the tokenizer.");
    return QString::fromUtf8(file.readAll());
}

} // namespace

TokenizerProcess::TokenizerProcess() {
    m_thread.setMaxThreadCount(1);
    m_thread.setExpiryTimeout(-1);
}

TokenizerProcess::~TokenizerProcess() {
    if (!m_process)
        return;
    m_thread.start([this] {
        m_process->kill();
        m_process->waitForFinished();
        m_process.reset();
    });
    m_thread.waitForDone();
}

QJsonObject TokenizerProcess::ask(const QJsonObject& request) {
    std::packaged_task task([&] { return exchange(request); });
    std::future<QJsonObject> reply = task.get_future();
    m_thread.start(std::move(task));
    return reply.get();
}

void TokenizerProcess::start() {
    m_process = std::make_unique<QProcess>();
    m_process->start(pythonProgram(), {"-c", serverScript()});
    if (!m_process->waitForStarted())
        fail(
            "Text goes through Hugging Face's tokenizers, which needs Python, and {} cannot be started. Install Python "
            "3, and then run: python3 -m pip install tokenizers",
            m_process->program().toStdString());
}

QJsonObject TokenizerProcess::exchange(const QJsonObject& request) {
    constexpr int patienceMs = 60'000;
    constexpr qsizetype maxQuoted = 400;
    if (!m_process || m_process->state() == QProcess::NotRunning)
        start();
    m_process->write(QJsonDocument(request).toJson(QJsonDocument::Compact) + '\n');
    while (!m_process->canReadLine()) {
        if (m_process->waitForReadyRead(patienceMs))
            continue;
        m_process->kill();
        m_process->waitForFinished();
        fail("The tokenizer gave no answer. {}",
             m_process->readAllStandardError().trimmed().right(maxQuoted).toStdString());
    }
    QJsonObject reply = QJsonDocument::fromJson(m_process->readLine()).object();
    if (reply.isEmpty())
        fail("{} did not answer as Python would.", m_process->program().toStdString());
    if (reply.contains("error"))
        throw Error(reply.value("error").toString().toStdString());
    return reply;
}

} // namespace graft
