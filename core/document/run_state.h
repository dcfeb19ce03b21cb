#pragma once

#include "core/debug/pause.h"

#include <string>

namespace graft {

/// What the user can ask of a run. Continue and Step start over once the run has finished.
enum class RunMove : std::uint8_t {
    Continue,
    Step,
    StepInto,
    StepOut,
    StepBack,
    RunTo,
    Restart,
    /// The whole model in one go, with no debugger.
    Plain,
};

enum class RunPhase : std::uint8_t {
    /// There is no run, and no runtime is held.
    Stopped,
    /// Values can be computed on demand, but the run stands at no node.
    Ready,
    Paused,
    Finished,
    Failed,
};

/// How things stand after a piece of work on a run.
struct RunReport {
    /// It has no stack if the run could not begin.
    Pause pause;
    SeenValues seen;
    /// A value was fetched that had not been seen, or was stale.
    bool hasNewValues = false;
    bool wasCancelled = false;
    /// Empty on success.
    std::string failure;
    NodeId failedNode;
    /// What a move has to tell, such as how long a plain run took.
    std::string remark;
};

/// The state machine of the run in a window. It only keeps track, and runs nothing.
///
///     Stopped          --start()-->      Ready
///     any but Stopped  --afterMove()-->  Ready, Paused, Finished or Failed
///     Failed, Finished --afterEdit()-->  Paused or Ready, if there is something to run again
///     any              --stop()-->       Stopped
class RunState {
public:
    RunPhase phase() const { return m_phase; }
    RunMove lastMove() const { return m_lastMove; }
    const Pause& pause() const { return m_pause; }
    const SeenValues& seen() const { return m_seen; }
    /// The node that ran last when stepping, or the one that failed.
    NodeId currentNode() const;
    /// For a status line, or why the run failed.
    const std::string& status() const { return m_status; }

    void start();
    /// After any work, a fetch too: takes the place and the values, and leaves the phase alone.
    void afterWork(const RunReport& report);
    /// It follows afterWork().
    void afterMove(RunMove move, const RunReport& report);
    /// It follows afterWork(), once the run has caught up with an edit or with other inputs.
    void afterEdit();
    void stop();

private:
    RunPhase phaseAfter(const RunReport& report) const;
    std::string statusAfter(const RunReport& report) const;

    RunPhase m_phase = RunPhase::Stopped;
    RunMove m_lastMove = RunMove::Continue;
    Pause m_pause;
    SeenValues m_seen;
    NodeId m_failedNode;
    std::string m_status;
};

} // namespace graft
