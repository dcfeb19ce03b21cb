#pragma once

#include "core/document/run_state.h"
#include "core/edit/editor.h"
#include "core/jobs/model_run.h"

namespace graft {

/// The part of a window's run that lives on a thread of its own: the runtime, the debugger and the last plain run.
class RunEngine {
public:
    /// What the window has now.
    struct Setup {
        /// Changes with the model, the inputs and the options.
        std::uint64_t version = 0;
        Editor::ShapeWork shapeWork;
        InputSpec inputs;
        RuntimeOptions runtime;
        std::uint64_t budget = 0;
        Breakpoints breakpoints;
    };

    struct MoveOrder {
        RunMove move = RunMove::Continue;
        /// For RunTo.
        NodeId target;
        /// For StepInto and StepBack: the nodes of the folded group at which the run stands, if any.
        std::vector<NodeId> group;
        /// The run has finished, and goes back to its start first.
        bool startsOver = false;
    };

    using Work = std::function<void(RunEngine&, const Progress&)>;

    explicit RunEngine(RuntimeFactory runtimes) : m_runtimes(std::move(runtimes)) {}

    /// Catches up with the setup, then does the work, which may be empty. A failure is in the report, and not thrown.
    RunReport perform(const Setup& setup, const Work& work, const Progress& progress);
    /// Forgets all, and ends the runtime.
    void end();

    // For the work.
    Debugger& debugger() { return m_run->debugger(); }
    void move(const MoveOrder& order, const Progress& progress);
    StoredValue valueOf(ValueId id, const Progress& progress);
    void overwrite(ValueId id, Datum datum, const Progress& progress);

private:
    void catchUp(const Setup& setup, const Progress& progress);
    void runPlain(const Progress& progress);
    void moveDebugger(const MoveOrder& order, const Progress& progress);

    RuntimeFactory m_runtimes;
    std::unique_ptr<Runtime> m_runtime;
    std::unique_ptr<ModelRun> m_run;
    bool m_usesProvider = false;
    /// Of the setup that m_run has. None if it has none that works.
    std::optional<std::uint64_t> m_version;
    /// What the last plain run gave. They are shown until the debugger moves.
    std::map<ValueId, StoredValue> m_plainOutputs;
    std::uint64_t m_plainRuns = 0;
    /// Of the work that is under way.
    RunReport m_report;
};

} // namespace graft
