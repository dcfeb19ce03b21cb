#pragma once

#include "core/debug/debugger.h"
#include "core/edit/editor.h"
#include "core/samples/input_notes.h"

namespace graft {

/// The part of a window's run that lives on a thread of its own: the worker, the debugger and the last plain run.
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

    /// How things stand after some work.
    struct Report {
        /// With no stack if the run could not begin.
        Pause pause;
        SeenValues seen;
        std::uint64_t bytesInMemory = 0;
        /// `valueOf` was asked for one that had not been seen, or was stale.
        bool hasNewValues = false;
        bool wasCancelled = false;
        std::string failure;
        NodeId failedNode;
    };

    /// Catches up with the setup, then does the work. Nothing is thrown: a failure is in the report.
    Report perform(const Setup& setup, const std::function<void(RunEngine&, const Progress&)>& work,
                   const Progress& progress);
    /// Forgets all and ends the worker, whose process belongs to the engine's thread.
    void end();

    // For the work.
    Debugger& debugger() { return *m_debugger; }
    /// For a move, after which the outputs of a plain run are no longer what is shown.
    Debugger& stepping();
    void restart(const Progress& progress);
    /// The whole model in one go. Returns the milliseconds that it took, and whether it had to be loaded in them.
    std::pair<double, bool> runPlain(const Progress& progress);
    /// Which inputs were made up or derived. Empty if all were given.
    std::string inputSummary() const { return graft::inputSummary(m_model, m_inputs); }
    StoredValue valueOf(ValueId id, const Progress& progress);
    std::string steppingOverflow(const Progress& progress) { return m_debugger->steppingOverflow(*m_worker, progress); }

private:
    void catchUp(const Setup& setup, const Progress& progress);

    std::unique_ptr<WorkerClient> m_worker;
    std::unique_ptr<Debugger> m_debugger;
    std::optional<std::uint64_t> m_version;
    Model m_model;
    Shapes m_shapes;
    Inputs m_inputs;
    RuntimeOptions m_runtime;
    std::optional<RunSession> m_plain;
    /// The worker's process and the debugger's count of requests after that ran. While both hold, it is still loaded.
    std::pair<qint64, std::size_t> m_plainLoadedAt;
    std::map<ValueId, StoredValue> m_plainOutputs;
    std::uint64_t m_plainRuns = 0;
    bool m_hasNewValues = false;
};

} // namespace graft
