#pragma once

#include "core/document/job_thread.h"
#include "core/document/run_engine.h"

#include <deque>

namespace graft {

/// Gives the tasks of a run to its engine, one at a time, on the engine's thread.
class RunQueue : public QObject {
    Q_OBJECT

public:
    struct Task {
        enum class Kind : std::uint8_t {
            /// It changes where the run stands.
            Move,
            /// It computes values for a viewer. It waits for all other tasks, and is cancelled for their sake.
            Fetch,
            Other,
        };

        Kind kind = Kind::Other;
        /// It is called when the task's turn has come, since a move depends on where the last one ended. If it is
        /// empty, the engine only catches up.
        std::function<RunEngine::Work()> prepare;
        std::function<void(const RunReport&)> finish;
        /// The viewer that a fetch is for.
        const QObject* receiver = nullptr;
    };

    /// `currentSetup` is asked at the start of each task.
    RunQueue(RuntimeFactory runtimes, std::function<RunEngine::Setup()> currentSetup);
    ~RunQueue() override;

    void add(Task task);
    /// For the rest of a move, which nothing may come before. To be called when a task finishes.
    void addFirst(Task task);

    /// Drops the moves that wait.
    void dropMoves();
    /// Cancels the running task if it is of that kind. It still finishes, with a report that says so.
    void cancel(Task::Kind kind);
    /// The receiver hears nothing more of its fetch.
    void forgetFetch(const QObject* receiver);
    /// Drops all tasks at once, and ends the engine.
    void clear();

    bool isBusy() const { return m_running.has_value(); }
    bool isRunning(Task::Kind kind) const { return m_running && m_running->kind == kind; }
    std::size_t waitingMoves() const;

Q_SIGNALS:
    void taskStarted();
    void progressed(double fraction);
    /// Just before the task's own `finish`.
    void reported(const graft::RunReport& report);
    /// After that, and after the next task has started. It is no news if a fetch found all its values known.
    void taskFinished(bool isNews);

private:
    void startNext();
    void finishRunning(const RunReport& report);

    std::function<RunEngine::Setup()> m_currentSetup;
    std::optional<Task> m_running;
    std::deque<Task> m_waiting;
    /// It is touched only on m_thread.
    std::shared_ptr<RunEngine> m_engine;
    bool m_hasUsedEngine = false;
    JobThread m_thread;
};

} // namespace graft
