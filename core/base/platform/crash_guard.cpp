#include "core/base/platform/crash_guard.h"

#include <QScopeGuard>

#include <array>
#include <csetjmp>
#include <csignal>
#include <utility>

namespace graft {
namespace {

constexpr std::array guardedSignals{SIGSEGV, SIGBUS, SIGFPE};
std::array<struct sigaction, guardedSignals.size()> previousActions;
thread_local sigjmp_buf* escape = nullptr;

void onFault(int signal) {
    if (escape)
        siglongjmp(*escape, 1);
    // Not ours: hand the signal to whoever had it before.
    for (std::size_t i = 0; i < guardedSignals.size(); ++i)
        if (guardedSignals[i] == signal)
            sigaction(signal, &previousActions[i], nullptr);
    raise(signal);
}

bool installHandlers() {
    struct sigaction action{};
    action.sa_handler = onFault;
    // The jump skips the handler's return, which would otherwise leave the signal blocked.
    action.sa_flags = SA_NODEFER;
    for (std::size_t i = 0; i < guardedSignals.size(); ++i)
        sigaction(guardedSignals[i], &action, &previousActions[i]);
    return true;
}

} // namespace

bool runGuarded(const std::function<void()>& work) {
    [[maybe_unused]] static const bool installed = installHandlers();
    sigjmp_buf here;
    const auto restore = qScopeGuard([outer = std::exchange(escape, &here)] { escape = outer; });
    if (sigsetjmp(here, 0) != 0)
        return false;
    work();
    return true;
}

Unguarded::Unguarded() : m_suspended(std::exchange(escape, nullptr)) {}

Unguarded::~Unguarded() {
    escape = static_cast<sigjmp_buf*>(m_suspended);
}

} // namespace graft
