#pragma once

#include "app/cli/terminal.h"

#include <QJsonObject>

#include <cstdio>
#include <mutex>

namespace graft::serve {

/// What goes to the client: one object of JSON a line, on standard output. While it lives it stands in for the
/// terminal. Any thread may call.
class Channel final : public cli::TerminalRelay {
public:
    Channel();
    ~Channel() override;

    void send(const QJsonObject& message);
    /// Tells the client of the stage, and then of each percent of it.
    Progress stage(const std::string& label, const std::stop_token& stop);

    /// Stages that subcommands start from now on obey `stop`.
    void startWork(std::stop_token stop);
    /// What a subcommand has printed since startWork().
    QJsonObject printedJson();
    /// The client reads only while it waits for a reply. At other times a warning goes to `listener`, if there is one.
    void setClientWaiting(bool isWaiting);
    void setIdleListener(std::function<void(const std::string&)> listener);

    Progress startStage(const std::string& label) override;
    void takeJson(const QJsonObject& object) override;
    void takeMessage(const std::string& message) override;
    void takeNote(const std::string& note) override;

private:
    std::FILE* m_output;
    std::mutex m_outputMutex;

    /// Guards all below.
    std::mutex m_mutex;
    std::stop_token m_stop;
    QJsonObject m_printed;
    bool m_isClientWaiting = false;
    std::function<void(const std::string&)> m_idleListener;
};

} // namespace graft::serve
