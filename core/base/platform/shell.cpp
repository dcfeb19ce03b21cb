#include "core/base/platform/shell.h"

#include <QDeadlineTimer>
#include <QProcess>

#include <csignal>

namespace graft {

bool ShellResult::didNotStart() const {
    constexpr int notExecutable = 126;
    constexpr int notFound = 127;
    return exitCode == notExecutable || exitCode == notFound;
}

ShellResult runInShell(const std::string& command, std::chrono::seconds timeLimit, const Progress& progress) {
    constexpr int pollMs = 20;
    constexpr qsizetype maxKept = 4000;
    constexpr int firstSignalCode = 128;
    QProcess shell;
    shell.setProcessChannelMode(QProcess::MergedChannels);
    shell.setStandardInputFile(QProcess::nullDevice());
    shell.setUnixProcessParameters(QProcess::UnixProcessFlag::CreateNewSession |
                                   QProcess::UnixProcessFlag::ResetSignalHandlers);
    shell.start("/bin/sh", {"-c", QString::fromStdString(command)});
    if (!shell.waitForStarted())
        fail("Cannot start a shell: {}.", shell.errorString().toStdString());
    const auto group = static_cast<pid_t>(shell.processId());

    const QDeadlineTimer deadline(timeLimit);
    QByteArray output;
    bool hasEnded = false;
    while (!hasEnded && !deadline.hasExpired() && !progress.stop.stop_requested()) {
        hasEnded = shell.waitForFinished(pollMs) || shell.state() == QProcess::NotRunning;
        output = (output + shell.readAll()).right(maxKept);
    }
    ::kill(-group, SIGKILL);
    shell.waitForFinished();
    progress.check();

    ShellResult result{.output = output.trimmed().toStdString()};
    if (hasEnded)
        result.exitCode = shell.exitCode() + (shell.exitStatus() == QProcess::CrashExit ? firstSignalCode : 0);
    return result;
}

std::string shellQuoted(std::string_view word) {
    const auto isPlain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::string_view("/._-=").contains(static_cast<char>(letter));
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain))
        return std::string(word);
    std::string quoted = "'";
    for (const char letter : word) {
        if (letter == '\'')
            quoted += R"('\'')";
        else
            quoted += letter;
    }
    return quoted + "'";
}

} // namespace graft
