#include "core/jobs/model_run.h"

#include "core/samples/size_search.h"

namespace graft {

void ModelRun::load(const Model& model, const Shapes& shapes, const InputSpec& spec, std::vector<ValueId> wanted) {
    m_model = model;
    m_shapes = shapes;
    m_spec = spec;
    m_wanted = std::move(wanted);
    makeInputsFrom(spec);
}

void ModelRun::makeInputsFrom(const InputSpec& spec) {
    m_plain.reset();
    m_isDebuggerCurrent = false;
    m_inputs = makeInputs(m_model, m_shapes, spec);
}

std::vector<ValueId> ModelRun::wantedInMainGraph() const {
    std::vector<ValueId> outer = m_wanted;
    std::erase_if(outer, [this](ValueId id) { return m_model.value(id).graph != m_model.main(); });
    return outer;
}

void ModelRun::setOptions(const RuntimeOptions& options, std::uint64_t budget) {
    m_options = options;
    m_debugger.evaluator().setOptions(options, budget);
}

void ModelRun::attempt(const std::function<void()>& work, bool mayResize, const Progress& progress) {
    const auto workAt = [&](const InputSpec& spec) {
        if (spec.dims != m_spec.dims)
            makeInputsFrom(spec);
        work();
    };
    try {
        if (mayResize)
            atRunnableSizes(m_model, m_spec, m_runtime, progress, workAt);
        else
            work();
    } catch (const RunError& error) {
        throw withDoubtfulInputs(error, m_model, m_inputs);
    }
}

Debugger& ModelRun::debugger(const Progress& progress) {
    if (!m_isDebuggerCurrent) {
        // A value inside a body may need any node around it, so then none is left out.
        const bool areAllOuter = wantedInMainGraph().size() == m_wanted.size();
        m_debugger.load(m_model, m_shapes, m_inputs.data, areAllOuter ? m_wanted : std::vector<ValueId>(),
                        {progress.stop});
        m_isDebuggerCurrent = true;
    }
    return m_debugger;
}

void ModelRun::restartDebugger(const Progress& progress) {
    m_debugger.restart();
    m_isDebuggerCurrent = false;
    debugger(progress);
}

const ValueData& ModelRun::runPlain(KeepLoaded keep, const Progress& progress) {
    const std::vector<ValueId> wanted = m_wanted.empty() ? modelOutputs(m_model) : wantedInMainGraph();
    RunSession& session = m_plain ? *m_plain : m_plain.emplace(m_model, m_shapes, m_runtime, m_inputs.data, wanted);
    session.runAll(progress, m_options, keep);
    return session.values();
}

} // namespace graft
