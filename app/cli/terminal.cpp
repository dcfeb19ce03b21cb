#include "app/cli/terminal.h"

#include "core/base/platform/console.h"
#include "core/base/text.h"

#include <QJsonDocument>
#include <QJsonObject>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

namespace graft::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// The last line of the terminal. There is one, as there is one standard error.
struct ProgressLine {
    std::mutex mutex;
    /// Empty while no work is under way.
    std::string label;
    Clock::time_point start;
    std::optional<double> fraction;
    bool isShown = false;

    void erase() {
        if (std::exchange(isShown, false))
            std::fputs("\r\x1b[K", stderr);
    }

    /// Work that ends within half a second is never shown.
    void paint() {
        const Clock::duration elapsed = Clock::now() - start;
        if (label.empty() || elapsed < 500ms)
            return;
        const std::string share = fraction ? formatted("  {:.0f}%", 100 * *fraction) : "";
        const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(elapsed).count();
        std::fputs(formatted("\r{}{}  {} s\x1b[K", label, share, seconds).c_str(), stderr);
        isShown = true;
    }
};

ProgressLine progressLine;
std::atomic<TerminalRelay*> terminalRelay = nullptr;

void writeTo(std::FILE* stream, std::string_view text) {
    const std::scoped_lock lock(progressLine.mutex);
    progressLine.erase();
    if (stream == stdout)
        progressLine.label.clear();
    else
        std::fflush(stdout);
    std::fwrite(text.data(), 1, text.size(), stream);
}

void paintUntilStopped(const std::stop_token& stop) {
    std::condition_variable_any never;
    std::unique_lock lock(progressLine.mutex);
    while (!never.wait_for(lock, stop, 200ms, [&stop] { return stop.stop_requested(); }))
        progressLine.paint();
    progressLine.erase();
}

} // namespace

void relayTerminalTo(TerminalRelay* relay) {
    terminalRelay = relay;
}

void printLine(const std::string& line) {
    writeTo(stdout, printable(line) + "\n");
}

void printLines(const std::string& text) {
    writeTo(stdout, text + "\n");
}

void printStreamed(std::string_view text) {
    while (!text.empty()) {
        const std::size_t end = std::min(text.find_first_of("\n\t"), text.size());
        writeTo(stdout, printable(text.substr(0, end)) + std::string(text.substr(end, 1)));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    std::fflush(stdout);
}

void printJson(const QJsonObject& object) {
    if (TerminalRelay* relay = terminalRelay)
        relay->takeJson(object);
    else
        writeTo(stdout, QJsonDocument(object).toJson().toStdString());
}

void printMessage(const std::string& message) {
    if (TerminalRelay* relay = terminalRelay)
        relay->takeMessage(message);
    else
        writeTo(stderr, formatted("graft: {}\n", printable(message)));
}

Terminal::Terminal(std::stop_token stop, bool isQuiet) : m_stop(std::move(stop)), m_isQuiet(isQuiet) {
    if (!isQuiet && errorsGoToTerminal())
        m_painter = std::jthread(paintUntilStopped);
}

Progress Terminal::start(const std::string& label) const {
    if (TerminalRelay* relay = terminalRelay)
        return relay->startStage(label);
    if (!m_painter.joinable())
        return {m_stop};
    // A longer line might wrap, and could then not be erased.
    constexpr qsizetype longestLabel = 50;
    const std::scoped_lock lock(progressLine.mutex);
    progressLine.label = QString::fromStdString(printable(label)).left(longestLabel).toStdString();
    progressLine.start = Clock::now();
    progressLine.fraction.reset();
    return {m_stop, [](double fraction) {
                const std::scoped_lock reporting(progressLine.mutex);
                progressLine.fraction = fraction;
            }};
}

void Terminal::tell(const std::string& message) const {
    if (TerminalRelay* relay = terminalRelay)
        relay->takeNote(message);
    else if (!m_isQuiet)
        printMessage(message);
}

} // namespace graft::cli
