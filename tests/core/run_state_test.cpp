#include "core/document/run_state.h"

#include <gtest/gtest.h>

namespace graft::testing {
namespace {

/// The debugger stands after `done` of three nodes.
RunReport reportAfter(std::uint32_t done) {
    return {.pause = {.stack = {{.node = NodeId{done}, .done = done, .total = 3}}, .isFinished = done == 3}};
}

RunState stateAfter(RunMove move, const RunReport& report) {
    RunState state;
    state.start();
    state.afterWork(report);
    state.afterMove(move, report);
    return state;
}

TEST(RunState, PausesUntilTheLastNodeAndOnABreakpointThere) {
    EXPECT_EQ(stateAfter(RunMove::Step, reportAfter(1)).status(), "Paused after node 1 of 3");
    EXPECT_EQ(stateAfter(RunMove::Step, reportAfter(3)).phase(), RunPhase::Finished);
    RunReport atBreakpoint = reportAfter(3);
    atBreakpoint.pause.reason = "A breakpoint.";
    EXPECT_EQ(stateAfter(RunMove::Continue, atBreakpoint).phase(), RunPhase::Paused);
}

TEST(RunState, APlainRunStandsAtNoNode) {
    const RunState state = stateAfter(RunMove::Plain, reportAfter(1));
    EXPECT_EQ(state.phase(), RunPhase::Finished);
    EXPECT_FALSE(state.currentNode());
    RunReport cancelled = reportAfter(0);
    cancelled.wasCancelled = true;
    EXPECT_EQ(stateAfter(RunMove::Plain, cancelled).phase(), RunPhase::Ready);
}

TEST(RunState, AnEditLiftsAFailureAndStopForgetsAll) {
    RunReport failure = reportAfter(1);
    failure.failure = "It failed.";
    failure.failedNode = NodeId{2};
    RunState state = stateAfter(RunMove::Continue, failure);
    EXPECT_EQ(state.phase(), RunPhase::Failed);
    EXPECT_EQ(state.currentNode(), NodeId{2});
    state.afterEdit();
    EXPECT_EQ(state.phase(), RunPhase::Paused);
    EXPECT_EQ(state.currentNode(), NodeId{1});
    state.stop();
    EXPECT_EQ(state.phase(), RunPhase::Stopped);
    EXPECT_FALSE(state.currentNode());
}

} // namespace

} // namespace graft::testing
