#pragma once

#include "core/debug/debugger.h"
#include "core/runtime/run_session.h"
#include "core/samples/inputs.h"

namespace graft {

/// One model with one set of inputs, to be run in one go or stepped through. The command line and the window both run
/// models through this.
class ModelRun {
public:
    explicit ModelRun(Runtime& runtime) : m_runtime(runtime), m_debugger(runtime) {}

    /// Makes the inputs. The debugger keeps its place and the values that still hold. `spec` names one set of inputs.
    /// `wanted` are the values that will be asked for. With none, those are the outputs.
    void load(const Model& model, const Shapes& shapes, const InputSpec& spec, std::vector<ValueId> wanted = {});
    /// `budget` is the memory for the debugger's values.
    void setOptions(const RuntimeOptions& options, std::uint64_t budget);
    void setBreakpoints(Breakpoints breakpoints) { m_debugger.breakpoints = std::move(breakpoints); }

    /// Does work that runs the model. If a kernel refuses the sizes of made-up inputs and `mayResize`, the work is done
    /// again with better ones. A failure that remains names the made-up inputs that may be its cause.
    void attempt(const std::function<void()>& work, bool mayResize, const Progress& progress);

    /// The debugger takes the model in when it is first asked for, since a plain run has no use for it.
    Debugger& debugger(const Progress& progress = {});
    /// Goes to before the first node, and forgets what was overwritten.
    void restartDebugger(const Progress& progress);

    /// Runs the model in one go. Returns the inputs, and those of the wanted values that lie in the main graph.
    const ValueData& runPlain(KeepLoaded keep, const Progress& progress);
    /// Whether there has been a plain run of this model and these inputs.
    bool hasRunPlain() const { return m_plain.has_value(); }
    /// Whether another plain run would find the model loaded.
    bool isPlainLoaded() const { return m_plain && m_plain->isLoaded(); }

    const Model& model() const { return m_model; }
    const Shapes& shapes() const { return m_shapes; }
    const Inputs& inputs() const { return m_inputs; }

private:
    void makeInputsFrom(const InputSpec& spec);
    std::vector<ValueId> wantedInMainGraph() const;

    Runtime& m_runtime;
    Model m_model;
    Shapes m_shapes;
    InputSpec m_spec;
    std::vector<ValueId> m_wanted;
    RuntimeOptions m_options;
    Inputs m_inputs;
    Debugger m_debugger;
    bool m_isDebuggerCurrent = false;
    std::optional<RunSession> m_plain;
};

} // namespace graft
