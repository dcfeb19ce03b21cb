#pragma once

#include "core/document/run_queue.h"
#include "core/document/run_setup.h"

#include <QTimer>

namespace graft {

/// Runs and steps a document in the background, and goes on through its edits. It turns what the user asks for into
/// tasks of a RunQueue, and their reports into changes of a RunState.
class RunController : public QObject {
    Q_OBJECT

public:
    RunController(Document& document, RunSetup& setup);

    /// Gives the nodes of the folded group that hides a node. A step takes those as one.
    std::function<std::vector<NodeId>(NodeId)> foldedWith;

    /// Moves wait for each other, so a key that is tapped quickly makes that many steps.
    void move(RunMove move, NodeId target = {});
    /// Stays where the present move has got.
    void interrupt();
    /// Ends the run at once, whatever the runtime is doing, and forgets the values.
    void stop();

    /// Computes what it must. It takes the place of any fetch for the same receiver, and gives way to moves. The
    /// failure is empty if it gave way.
    void fetch(std::vector<ValueId> ids, const QObject* receiver, std::function<void(std::vector<StoredValue>)> done,
               std::function<void(const QString&)> failed);
    void forgetFetch(const QObject* receiver) { m_queue.forgetFetch(receiver); }
    /// `change` gets the value as it is, on another thread. What it throws becomes a notice.
    void overwrite(ValueId id, std::function<Datum(const Datum&)> change);
    void saveReproducer(NodeId id, const std::filesystem::path& folder);

    RunPhase phase() const { return m_state.phase(); }
    RunMove lastMove() const { return m_state.lastMove(); }
    const Pause& pause() const { return m_state.pause(); }
    const SeenValues& seen() const { return m_state.seen(); }
    /// The node that ran last when stepping, or the one that failed. None if an edit has removed it.
    NodeId currentNode() const;
    /// For a status line, or why the run failed.
    QString status() const;
    bool isActive() const { return phase() != RunPhase::Stopped; }
    /// Whether a move has taken it anywhere.
    bool hasBegun() const { return isActive() && phase() != RunPhase::Ready; }
    bool busy() const { return m_queue.isBusy(); }
    bool isMoving() const { return m_queue.isRunning(RunQueue::Task::Kind::Move); }

Q_SIGNALS:
    void changed();
    /// Only the status has changed.
    void progressed();
    void stopped();
    /// A move has come to rest. `inGroup` is true if it took a folded group as one step.
    void arrived(bool inGroup);
    /// What was fetched before may no longer hold.
    void valuesOutdated();
    void notice(const QString& text, bool isRefusal);

private:
    RunEngine::Setup engineSetup() const;
    void enqueue(RunQueue::Task task);
    void followChange();
    RunEngine::MoveOrder orderFor(RunMove move, NodeId target) const;
    void finishMove(RunMove move, const RunReport& report);
    std::vector<NodeId> groupAfter(RunMove move, const RunReport& report) const;
    void stepThroughGroup();
    void announceArrival(const RunReport& report);
    /// For work that is no move. The user is told `success`, or else why it failed.
    void performAndTell(RunEngine::Work work, const QString& success);

    Document& m_document;
    RunSetup& m_setup;
    RunState m_state;
    /// Rises with each change of the model, its inputs or the runtime's options.
    std::uint64_t m_version = 0;
    /// The folded group that the last move stepped over.
    std::vector<NodeId> m_group;
    double m_fraction = 0;
    /// While it runs, work is not mentioned, so that the status does not flicker with each step.
    QTimer m_quietPeriod;
    RunQueue m_queue;
};

} // namespace graft
