#pragma once

#include "core/base/progress.h"

#include <QObject>
#include <QThread>

namespace graft {

/// Runs work on a thread of its own, one piece at a time, and brings the result back to the thread that owns it.
/// Starting new work cancels the old, whose result is dropped.
///
/// QFuture would not do in its place. Its pool runs each piece on any thread, and a Runtime must stay on one.
class JobThread : public QObject {
    Q_OBJECT

public:
    using Failure = std::function<void(const std::exception&)>;

    explicit JobThread(QObject* parent = nullptr);
    /// Cancels, and waits for the thread.
    ~JobThread() override;

    /// `work(progress)` must touch only what it owns. Then `done(result)` or `failed(error)` is called here.
    template <class Work, class Done>
    void start(Work work, Done done, Failure failed) {
        launch(
            [work = std::move(work), done = std::move(done)](const Progress& progress) -> std::function<void()> {
                auto result = std::make_shared<decltype(work(progress))>(work(progress));
                return [done, result] { done(std::move(*result)); };
            },
            std::move(failed));
    }

    /// Asks the work to stop. It then fails with Cancelled, unless it was already past the point of no return.
    void cancel() { m_stop.request_stop(); }
    /// Cancels, and reports nothing more of the work.
    void abandon();
    bool busy() const { return m_busy; }
    /// Runs on the job's thread after all work so far, for objects that must end where they lived.
    void post(std::function<void()> work);

Q_SIGNALS:
    void busyChanged();
    void progressed(double fraction);

private:
    void launch(std::function<std::function<void()>(const Progress&)> work, Failure failed);
    void setBusy(bool busy);

    QThread m_thread;
    QObject m_onThread;
    std::stop_source m_stop;
    std::uint64_t m_current = 0;
    bool m_busy = false;
};

} // namespace graft
