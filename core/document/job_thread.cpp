#include "core/document/job_thread.h"

namespace graft {

JobThread::JobThread(QObject* parent) : QObject(parent) {
    m_onThread.moveToThread(&m_thread);
}

JobThread::~JobThread() {
    if (!m_thread.isRunning())
        return;
    cancel();
    post([this] { m_thread.quit(); });
    m_thread.wait();
}

void JobThread::post(std::function<void()> work) {
    if (!m_thread.isRunning())
        m_thread.start();
    QMetaObject::invokeMethod(&m_onThread, std::move(work), Qt::QueuedConnection);
}

void JobThread::abandon() {
    cancel();
    ++m_current;
    setBusy(false);
}

void JobThread::setBusy(bool busy) {
    if (std::exchange(m_busy, busy) != busy)
        Q_EMIT busyChanged();
}

void JobThread::launch(std::function<std::function<void()>(const Progress&)> work, Failure failed) {
    cancel();
    m_stop = {};
    const auto deliver = [this, ticket = ++m_current](std::function<void()> news) {
        QMetaObject::invokeMethod(
            this,
            [this, ticket, news = std::move(news)] {
                if (ticket == m_current)
                    news();
            },
            Qt::QueuedConnection);
    };
    const auto onFraction = [this, deliver, shown = 0.0](double fraction) mutable {
        if (std::abs(fraction - shown) >= 0.01)
            deliver([this, fraction = shown = fraction] { Q_EMIT progressed(fraction); });
    };
    post([this, deliver, work = std::move(work), failed = std::move(failed),
          progress = Progress{m_stop.get_token(), onFraction}] {
        std::function<void()> finish;
        try {
            progress.check();
            finish = work(progress);
        } catch (const std::exception&) {
            finish = [failed, error = std::current_exception()] {
                try {
                    std::rethrow_exception(error);
                } catch (const std::exception& caught) {
                    failed(caught);
                }
            };
        }
        deliver([this, finish] {
            setBusy(false);
            finish();
        });
    });
    setBusy(true);
}

} // namespace graft
