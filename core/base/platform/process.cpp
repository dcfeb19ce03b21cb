#include "core/base/platform/process.h"

#include "core/base/text.h"

#include <QString>
#include <QSysInfo>
#include <QtEnvironmentVariables>

#include <clocale>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <langinfo.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <set>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace graft {
namespace {

/// A model may keep each weight in a file of its own, and Graft holds them all open.
void raiseOpenFileLimit() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

/// Qt does the same in a container that has no locale, but with four lines of warning for each command.
void useUtf8() {
    const bool isInstalled = std::setlocale(LC_ALL, "") != nullptr;
    if (std::string_view(::nl_langinfo(CODESET)) != "UTF-8")
        ::setenv(!isInstalled || std::getenv("LC_ALL") ? "LC_ALL" : "LC_CTYPE", "C.UTF-8", 1);
    std::setlocale(LC_ALL, "C");
}

} // namespace

void prepareProcess() {
    raiseOpenFileLimit();
    useUtf8();
#ifdef M_TOP_PAD
    // A large model is millions of small blocks, for which glibc would grow a thread's heap page by page.
    constexpr int heapStep = 4 << 20;
    ::mallopt(M_TOP_PAD, heapStep);
#endif
}

bool hasDisplay() {
    return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
           !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

std::string processorName() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);)
        if (line.starts_with("model name"))
            return std::string(trimmed(std::string_view(line).substr(line.find(':') + 1)));
    return QSysInfo::currentCpuArchitecture().toStdString();
}

int physicalCoreCount() {
    cpu_set_t allowed{};
    ::sched_getaffinity(0, sizeof allowed, &allowed);
    std::set<std::string> cores;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        std::string siblings = std::to_string(cpu);
        std::ifstream(formatted("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >> siblings;
        cores.insert(siblings);
    }
    return std::max(1, static_cast<int>(cores.size()));
}

// The figure of getrusage() would start at that of the parent.
std::uint64_t peakResidentBytes() {
    std::ifstream status("/proc/self/status");
    std::uint64_t kibibytes = 0;
    for (std::string word; status >> word;)
        if (word == "VmHWM:")
            status >> kibibytes;
    return kibibytes * 1024;
}

double millisecondsWaitedForCores() {
    double nanoseconds = 0;
    std::error_code unknown;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", unknown)) {
        double running = 0;
        double waiting = 0;
        std::ifstream(thread.path() / "schedstat") >> running >> waiting;
        nanoseconds += waiting;
    }
    return nanoseconds / 1e6;
}

bool meansKilled(int exitCode) {
    return exitCode == SIGKILL;
}

int becomeServer() {
    const int replies = ::dup(STDOUT_FILENO);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    ::umask(S_IRWXG | S_IRWXO);
    for (const int signal : {SIGINT, SIGHUP, SIGPIPE})
        std::signal(signal, SIG_IGN);
    return replies;
}

void waitUntilInputCloses() {
    // With no event asked for, poll() reports only a hang-up or an error.
    pollfd input{.fd = STDIN_FILENO};
    while (::poll(&input, 1, -1) <= 0) {
    }
}

void endProcessAfter(std::chrono::seconds delay) {
    ::alarm(static_cast<unsigned>(delay.count()));
}

} // namespace graft
