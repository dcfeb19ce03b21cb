#include "core/base/platform/console.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace graft {
namespace {

sigset_t interruptAlone() {
    sigset_t signals{};
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    return signals;
}

} // namespace

bool errorsGoToTerminal() {
    const char* kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && (!kind || std::string_view(kind) != "dumb");
}

std::stop_token stopOnInterrupt() {
    // A job in the background of a script is meant to ignore Ctrl+C.
    if (struct sigaction action{}; sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN)
        return {};
    const sigset_t signals = interruptAlone();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const std::stop_source source;
    std::thread([source, signals] {
        constexpr std::chrono::seconds patience(2);
        int received = 0;
        sigwait(&signals, &received);
        source.request_stop();
        std::this_thread::sleep_for(patience);
        endAsInterrupted();
    }).detach();
    return source.get_token();
}

std::FILE* takeStandardOutput() {
    const int descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    std::signal(SIGPIPE, SIG_IGN);
    return fdopen(descriptor, "w");
}

void endAsInterrupted() {
    const sigset_t signals = interruptAlone();
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(SIGINT);
    std::abort();
}

} // namespace graft
