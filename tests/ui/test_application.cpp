#include "tests/ui/test_application.h"

#ifdef GRAFT_WRAPPED_INVOKE
#include <sanitizer/tsan_interface.h>

using Invoke = bool(QObject*, void*, Qt::ConnectionType, qsizetype, const void*, const void*, const void*);
Invoke qtInvoke asm("__real_" GRAFT_WRAPPED_INVOKE);
Invoke orderedInvoke asm("__wrap_" GRAFT_WRAPPED_INVOKE);

namespace {

/// An address of its own for the way back, which only a sender that waits may count on.
void* answerOf(QObject* receiver) {
    return reinterpret_cast<char*>(receiver) + sizeof(void*);
}

} // namespace

bool orderedInvoke(QObject* receiver, void* call, Qt::ConnectionType type, qsizetype count, const void* parameters,
                   const void* names, const void* types) {
    __tsan_release(receiver);
    const bool isSent = qtInvoke(receiver, call, type, count, parameters, names, types);
    if (type == Qt::BlockingQueuedConnection)
        __tsan_acquire(answerOf(receiver));
    return isSent;
}
#endif

bool graft::testing::TestApplication::notify(QObject* receiver, QEvent* event) {
#ifdef GRAFT_WRAPPED_INVOKE
    __tsan_acquire(receiver);
    const bool isHandled = QApplication::notify(receiver, event);
    __tsan_release(answerOf(receiver));
    return isHandled;
#else
    return QApplication::notify(receiver, event);
#endif
}
