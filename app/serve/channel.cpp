#include "app/serve/channel.h"

#include "core/base/json.h"
#include "core/base/platform/console.h"

#include <QJsonDocument>

#include <atomic>

namespace graft::serve {
namespace {

constexpr std::string_view notePrefix = "note: ";

QString withoutPrefix(std::string_view text, std::string_view prefix) {
    return json(text.starts_with(prefix) ? text.substr(prefix.size()) : text);
}

} // namespace

Channel::Channel() : m_output(takeStandardOutput()) {
    if (!m_output)
        fail("Cannot write to standard output.");
    cli::relayTerminalTo(this);
}

Channel::~Channel() {
    cli::relayTerminalTo(nullptr);
    std::fclose(m_output);
}

void Channel::send(const QJsonObject& message) {
    const QByteArray line = QJsonDocument(message).toJson(QJsonDocument::Compact) + '\n';
    const std::scoped_lock lock(m_outputMutex);
    // A failure means that the client is gone, which the end of standard input tells too.
    std::fwrite(line.data(), 1, static_cast<std::size_t>(line.size()), m_output);
    std::fflush(m_output);
}

Progress Channel::stage(const std::string& label, const std::stop_token& stop) {
    send({{"stage", json(label)}});
    return {stop, [this, told = std::make_shared<std::atomic<int>>(0)](double fraction) {
                const int percent = static_cast<int>(fraction * 100);
                if (told->exchange(percent) != percent)
                    send({{"percent", percent}});
            }};
}

void Channel::startWork(std::stop_token stop) {
    const std::scoped_lock lock(m_mutex);
    m_stop = std::move(stop);
    m_printed = {};
}

QJsonObject Channel::printedJson() {
    const std::scoped_lock lock(m_mutex);
    return m_printed;
}

void Channel::setClientWaiting(bool isWaiting) {
    const std::scoped_lock lock(m_mutex);
    m_isClientWaiting = isWaiting;
}

void Channel::setIdleListener(std::function<void(const std::string&)> listener) {
    const std::scoped_lock lock(m_mutex);
    m_idleListener = std::move(listener);
}

Progress Channel::startStage(const std::string& label) {
    const std::scoped_lock lock(m_mutex);
    return stage(label, m_stop);
}

void Channel::takeJson(const QJsonObject& object) {
    const std::scoped_lock lock(m_mutex);
    m_printed = object;
}

void Channel::takeMessage(const std::string& message) {
    if (message.starts_with(notePrefix)) {
        takeNote(message);
        return;
    }
    const QString warning = withoutPrefix(message, "warning: ");
    const std::scoped_lock lock(m_mutex);
    if (m_isClientWaiting)
        send({{"warning", warning}});
    else if (m_idleListener)
        m_idleListener(warning.toStdString());
}

void Channel::takeNote(const std::string& note) {
    send({{"note", withoutPrefix(note, notePrefix)}});
}

} // namespace graft::serve
