#pragma once

#include "core/base/progress.h"

#include <stop_token>
#include <string>
#include <thread>

class QJsonObject;

namespace graft::cli {

/// One line to standard output. Control characters in it, which may come from a model, are escaped.
void printLine(const std::string& line);
/// For Graft's own text of several lines.
void printLines(const std::string& text);
/// A stretch of a model's text, at once. Its line ends and tabs stay, and other control characters are escaped.
void printStreamed(std::string_view text);
void printJson(const QJsonObject& object);
/// To standard error, after "graft: ".
void printMessage(const std::string& message);

/// Takes the place of the terminal for a program that runs subcommands. It is called on any thread.
class TerminalRelay {
public:
    TerminalRelay() = default;
    TerminalRelay(const TerminalRelay&) = delete;
    TerminalRelay& operator=(const TerminalRelay&) = delete;
    virtual ~TerminalRelay() = default;

    virtual Progress startStage(const std::string& label) = 0;
    virtual void takeJson(const QJsonObject& object) = 0;
    virtual void takeMessage(const std::string& message) = 0;
    /// What Terminal::tell() is given.
    virtual void takeNote(const std::string& note) = 0;
};

/// From now on progress, JSON and messages go there. Null brings the terminal back.
void relayTerminalTo(TerminalRelay* relay);

/// Shows how far long work is, if standard error is a terminal. The line goes before anything else is printed.
class Terminal {
public:
    Terminal(std::stop_token stop, bool isQuiet);

    /// For the next piece of work, which is shown under that label until a result is printed.
    Progress start(const std::string& label) const;
    /// A message that nobody needs who asked for quiet.
    void tell(const std::string& message) const;

private:
    std::stop_token m_stop;
    bool m_isQuiet;
    std::jthread m_painter;
};

} // namespace graft::cli
