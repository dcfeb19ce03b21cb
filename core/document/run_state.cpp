#include "core/document/run_state.h"

#include "core/base/text.h"

namespace graft {

NodeId RunState::currentNode() const {
    if (m_failedNode)
        return m_failedNode;
    const bool standsAtNode =
        m_lastMove != RunMove::Plain && m_phase != RunPhase::Stopped && m_phase != RunPhase::Ready;
    return standsAtNode ? m_pause.node() : NodeId{};
}

void RunState::start() {
    if (m_phase == RunPhase::Stopped)
        m_phase = RunPhase::Ready;
}

void RunState::afterWork(const RunReport& report) {
    // Work that was cancelled before it began knows nothing of the run.
    if (report.wasCancelled && report.pause.stack.empty())
        return;
    m_pause = report.pause;
    m_seen = report.seen;
}

void RunState::afterMove(RunMove move, const RunReport& report) {
    m_lastMove = move;
    m_failedNode = report.failedNode;
    m_phase = phaseAfter(report);
    m_status = statusAfter(report);
}

RunPhase RunState::phaseAfter(const RunReport& report) const {
    if (!report.failure.empty())
        return RunPhase::Failed;
    if (m_pause.stack.empty())
        return RunPhase::Ready;
    if (m_lastMove == RunMove::Plain)
        return report.wasCancelled ? RunPhase::Ready : RunPhase::Finished;
    // A breakpoint on the last node is a pause like any other.
    return m_pause.isFinished && m_pause.reason.empty() ? RunPhase::Finished : RunPhase::Paused;
}

std::string RunState::statusAfter(const RunReport& report) const {
    if (m_phase == RunPhase::Failed)
        return report.failure;
    if (m_phase == RunPhase::Ready || m_lastMove == RunMove::Plain)
        return report.remark;
    const Pause::Level& level = m_pause.stack.back();
    if (m_phase == RunPhase::Finished)
        return "Finished after " + counted(level.total, "node");
    if (level.done == 0)
        return "Paused before the first node";
    const std::string iteration = level.iteration ? formatted(" in iteration {}", *level.iteration) : "";
    return formatted("Paused after node {} of {}{}", level.done, level.total, iteration);
}

void RunState::afterEdit() {
    const bool wasPlain = m_lastMove == RunMove::Plain;
    // The edit may have mended a failure, or added nodes after the end.
    const bool hasMoreNodes = m_phase == RunPhase::Finished && !wasPlain && !m_pause.isFinished;
    if (m_phase == RunPhase::Failed || hasMoreNodes)
        m_phase = m_pause.stack.empty() || wasPlain ? RunPhase::Ready : RunPhase::Paused;
    m_failedNode = {};
    if (m_phase == RunPhase::Ready)
        m_status.clear();
    else
        m_status = "Changed since the last step. Stale values are run again when they are needed";
}

void RunState::stop() {
    *this = {};
}

} // namespace graft
