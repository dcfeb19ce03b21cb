#include "core/document/run_engine.h"

#include "core/samples/size_search.h"

#include <QElapsedTimer>

namespace graft {

void RunEngine::end() {
    m_version.reset();
    m_plain.reset();
    m_plainOutputs.clear();
    m_inputs = {};
    m_debugger.reset();
    m_worker.reset();
}

void RunEngine::catchUp(const Setup& setup, const Progress& progress) {
    if (!m_worker)
        m_worker = std::make_unique<WorkerClient>();
    if (!m_debugger)
        m_debugger = std::make_unique<Debugger>(*m_worker);
    m_debugger->breakpoints = setup.breakpoints;
    m_debugger->evaluator().setOptions(m_runtime = setup.runtime, setup.budget);
    if (m_version == setup.version)
        return;
    m_version.reset();
    m_plain.reset();
    m_model = setup.shapeWork.model;
    m_shapes = setup.shapeWork.run({progress.stop});
    m_inputs = makeInputs(m_model, m_shapes, splitIntoSets(setup.inputs).front());
    m_debugger->load(m_model, m_shapes, m_inputs.data, {}, {progress.stop});
    m_version = setup.version;
}

RunEngine::Report RunEngine::perform(const Setup& setup, const std::function<void(RunEngine&, const Progress&)>& work,
                                     const Progress& progress) {
    Report report;
    try {
        catchUp(setup, progress);
        atRunnableSizes(m_model, setup.inputs, progress, [&](const InputSpec& spec) {
            if (spec.dims != setup.inputs.dims) {
                m_plain.reset();
                m_inputs = makeInputs(m_model, m_shapes, splitIntoSets(spec).front());
                m_debugger->load(m_model, m_shapes, m_inputs.data, {}, {progress.stop});
            }
            if (work)
                work(*this, progress);
        });
    } catch (const Cancelled&) {
        report.wasCancelled = true;
    } catch (const RunError& error) {
        report.failure = withDoubtfulInputs(error, m_model, m_inputs).what();
        report.failedNode = error.node();
    } catch (const std::bad_alloc&) {
        report.failure = "There is not enough memory for the run. Try smaller inputs, or a smaller budget for values.";
    } catch (const Error& error) {
        report.failure = error.what();
    }
    report.hasNewValues = std::exchange(m_hasNewValues, false);
    if (!m_version)
        return report;
    report.pause = m_debugger->pause();
    report.seen = m_debugger->seen();
    report.bytesInMemory = m_debugger->evaluator().store().bytesInMemory();
    for (const auto& [id, value] : m_plainOutputs)
        if (m_plain || !report.seen[id].summary)
            report.seen.edit(id) = {value.summary, value.key, !m_plain};
    return report;
}

Debugger& RunEngine::stepping() {
    m_plainOutputs.clear();
    return *m_debugger;
}

void RunEngine::restart(const Progress& progress) {
    stepping().restart();
    m_debugger->load(m_model, m_shapes, m_inputs.data, {}, progress);
}

std::pair<double, bool> RunEngine::runPlain(const Progress& progress) {
    const auto now = [this] { return std::pair(m_worker->processId(), m_debugger->evaluator().requestCount()); };
    const bool loads = !m_plain || m_plainLoadedAt != now();
    if (!m_plain || m_debugger->evaluator().hasOverwrites())
        restart(progress);
    m_debugger->rewind();
    m_plainOutputs.clear();
    RunSession& session =
        m_plain ? *m_plain : m_plain.emplace(m_model, m_shapes, *m_worker, m_inputs.data, modelOutputs(m_model));
    QElapsedTimer timer;
    timer.start();
    session.runAll(progress, m_runtime, true);
    const double milliseconds = static_cast<double>(timer.nsecsElapsed()) / 1e6;
    m_plainLoadedAt = now();
    ++m_plainRuns;
    for (const ValueId id : modelOutputs(m_model))
        if (const auto found = session.values().find(id); found != session.values().end())
            m_plainOutputs[id] = {hashOf("plain", m_plainRuns, id.index), found->second,
                                  ValueSummary::of(found->second, progress)};
    return {milliseconds, loads};
}

StoredValue RunEngine::valueOf(ValueId id, const Progress& progress) {
    const auto plain = m_plainOutputs.find(id);
    if (m_plain && plain != m_plainOutputs.end())
        return plain->second;
    const SeenValue seen = m_debugger->seen()[id];
    m_hasNewValues = m_hasNewValues || !seen.summary || seen.isStale;
    return *m_debugger->valueOf(id, progress);
}

} // namespace graft
