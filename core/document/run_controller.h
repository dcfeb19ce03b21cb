#pragma once

#include "core/debug/pause.h"
#include "core/document/document.h"
#include "core/document/run_settings.h"

#include <QTimer>

#include <deque>

namespace graft {

class RunEngine;

/// Runs and steps a document in the background, through its edits, and keeps what the window shows of that.
class RunController : public QObject {
    Q_OBJECT

public:
    enum class State : std::uint8_t { Idle, Paused, Finished, Failed };
    /// Continue and Step start over once the run has finished. Plain is the whole model in one go.
    enum class Move : std::uint8_t { Continue, Step, StepInto, StepOut, StepBack, RunTo, Restart, Plain };

    RunController(Document& document, ImageReader readImage, QObject* parent = nullptr);
    ~RunController() override;

    /// The nodes of the folded group that hides a node, which a step takes as one.
    std::function<std::vector<NodeId>(NodeId)> foldedWith;

    const RunSettings& settings() const { return m_settings; }
    /// For the inputs and the runtime's options. The run goes on with them, and what they change becomes stale.
    void changeSetup(const std::function<void(RunSettings&)>& change);
    /// For what changes no value: breakpoints, watches and labels.
    void changeSettings(const std::function<void(RunSettings&)>& change);
    InputSpec inputSpec() const;

    /// Moves wait for each other, so a key that is tapped quickly makes that many steps.
    void move(Move move, NodeId target = {});
    /// Stays where the present move has got.
    void interrupt();
    /// At once, whatever the runtime is doing. Forgets the values.
    void stop();

    /// Computes what it must. It takes the place of any fetch for the same receiver, and gives way to moves. The
    /// failure is empty if it gave way.
    void fetch(std::vector<ValueId> ids, QObject* receiver, std::function<void(std::vector<StoredValue>)> done,
               std::function<void(const QString&)> failed);
    void forgetFetch(QObject* receiver);
    /// `change` gets the value as it is, on another thread. What it throws becomes a notice.
    void overwrite(ValueId id, std::function<Datum(const Datum&)> change);
    void saveReproducer(NodeId id, const std::filesystem::path& folder);

    State state() const { return m_state; }
    /// It has values, or is computing some.
    bool isActive() const { return m_isActive; }
    bool busy() const { return m_running.has_value(); }
    bool isMoving() const { return m_running && m_running->isMove; }
    /// The last move was no longer than that.
    bool wasStep() const { return m_wasStep; }
    const Pause& pause() const { return m_pause; }
    /// The node that ran last when stepping, or the one that failed.
    NodeId currentNode() const;
    /// For a status line, or why the run failed.
    QString status() const;
    const SeenValues& seen() const { return m_seen; }
    std::uint64_t bytesInMemory() const { return m_bytesInMemory; }

Q_SIGNALS:
    void changed();
    void progressed();
    void stopped();
    void settingsChanged();
    /// A move has come to rest. `inGroup` if it took a folded group as one step.
    void arrived(bool inGroup);
    /// What was fetched before may no longer hold.
    void valuesOutdated();
    void notice(const QString& text, bool isRefusal);

private:
    using Work = std::function<void(RunEngine&, const Progress&)>;
    struct Outcome;
    struct Task {
        /// Called when its turn has come, since a move depends on where the last one ended.
        std::function<Work()> prepare;
        std::function<void(const Outcome&)> finish;
        bool isMove = false;
        /// Of a fetch.
        QObject* receiver = nullptr;
    };

    void enqueue(Task task);
    void startNext();
    void followChange();
    void keepSettings();
    Work workFor(Move move, NodeId target, const std::shared_ptr<std::string>& remark) const;
    void finishMove(Move move, const Outcome& outcome, const std::string& remark, bool isThroughGroup = false);
    void errand(Work work, const QString& success);
    void dropMoves();

    Document& m_document;
    ImageReader m_readImage;
    RunSettings m_settings;
    Model m_savedModel;
    bool m_toldOfUnsavedSettings = false;
    std::uint64_t m_version = 0;

    State m_state = State::Idle;
    bool m_isActive = false;
    bool m_wasPlain = false;
    bool m_wasStep = false;
    Pause m_pause;
    NodeId m_failedNode;
    /// What the last move stepped over.
    std::vector<NodeId> m_group;
    QString m_status;
    double m_fraction = 0;
    /// Until it ends, work is not mentioned, so that the status does not flicker with each step.
    QTimer m_slowness;
    SeenValues m_seen;
    std::uint64_t m_bytesInMemory = 0;

    std::optional<Task> m_running;
    std::deque<Task> m_queue;
    /// Touched only on the job's thread.
    std::shared_ptr<RunEngine> m_engine;
    JobThread m_job;
};

} // namespace graft
