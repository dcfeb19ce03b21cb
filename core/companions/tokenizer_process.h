#pragma once

#include <QJsonObject>
#include <QThreadPool>

#include <memory>

class QProcess;

namespace graft {

/// The Python process in which Hugging Face's `tokenizers` works. It starts with the first request, and ends with this
/// object. Any thread may ask.
class TokenizerProcess {
public:
    TokenizerProcess();
    ~TokenizerProcess();
    TokenizerProcess(const TokenizerProcess&) = delete;
    TokenizerProcess& operator=(const TokenizerProcess&) = delete;

    /// tokenizer_server.py lists the requests. Throws if one fails, or Python or the library is not there.
    QJsonObject ask(const QJsonObject& request);

private:
    void start();
    QJsonObject exchange(const QJsonObject& request);

    std::unique_ptr<QProcess> m_process;
    /// Its one thread owns the process, since a QProcess cannot change threads.
    QThreadPool m_thread;
};

} // namespace graft
