#include "core/document/run_engine.h"

#include "core/samples/input_notes.h"
#include "core/samples/sample_stream.h"

#include <QElapsedTimer>

namespace graft {

void RunEngine::end() {
    m_version.reset();
    m_plainOutputs.clear();
    m_run.reset();
    m_runtime.reset();
}

void RunEngine::catchUp(const Setup& setup, const Progress& progress) {
    if (!m_run) {
        m_runtime = m_runtimes();
        m_run = std::make_unique<ModelRun>(*m_runtime);
    }
    m_run->setOptions(setup.runtime, setup.budget);
    m_usesProvider = setup.runtime.usesProvider();
    m_run->setBreakpoints(setup.breakpoints);
    if (m_version == setup.version)
        return;
    m_version.reset();
    m_run->load(setup.shapeWork.model, setup.shapeWork.run({progress.stop}), firstSample(setup.inputs));
    m_run->debugger(progress);
    m_version = setup.version;
}

RunReport RunEngine::perform(const Setup& setup, const Work& work, const Progress& progress) {
    m_report = {};
    try {
        catchUp(setup, progress);
        if (work)
            m_run->attempt([&] { work(*this, progress); }, true, progress);
    } catch (const Cancelled&) {
        m_report.wasCancelled = true;
    } catch (const RunError& error) {
        m_report.failure = error.what();
        m_report.failedNode = error.node();
    } catch (const std::bad_alloc&) {
        m_report.failure =
            "There is not enough memory for the run. Try smaller inputs, or a smaller budget for values.";
    } catch (const Error& error) {
        m_report.failure = error.what();
    }
    if (!m_version)
        return m_report;
    m_report.pause = debugger().pause();
    m_report.seen = debugger().seen();
    // After an edit the outputs of the plain run are stale, and stay on show only where there is nothing newer.
    const bool areStale = !m_run->hasRunPlain();
    for (const auto& [id, value] : m_plainOutputs)
        if (!areStale || !m_report.seen[id].summary)
            m_report.seen.edit(id) = {value.summary, value.key, areStale};
    return m_report;
}

void RunEngine::move(const MoveOrder& order, const Progress& progress) {
    m_plainOutputs.clear();
    if (order.move == RunMove::Plain) {
        runPlain(progress);
        return;
    }
    moveDebugger(order, progress);
    const Pause pause = debugger().pause();
    if (pause.isFinished || pause.culprit)
        m_report.remark = debugger().steppingOverflow(progress);
    if (pause.isFinished && m_report.remark.empty())
        m_report.remark = inputSummary(m_run->model(), m_run->inputs());
    if (const std::string idle = m_runtime->idleProvider(); pause.isFinished && m_usesProvider && !idle.empty())
        m_report.remark = idleProviderText(idle) + " " + m_report.remark;
}

void RunEngine::moveDebugger(const MoveOrder& order, const Progress& progress) {
    Debugger& stepping = m_run->debugger(progress);
    if (order.startsOver)
        stepping.rewind();
    switch (order.move) {
    case RunMove::Restart:
        m_run->restartDebugger(progress);
        stepping.step(progress);
        break;
    case RunMove::Step:
        stepping.step(progress);
        break;
    case RunMove::StepInto:
        if (order.group.empty()) {
            stepping.stepInto(progress);
        } else {
            // Going into a group that has just been stepped over means going to its first node.
            stepping.stepBack(order.group, progress);
            stepping.step(progress);
        }
        break;
    case RunMove::StepOut:
        stepping.stepOut(progress);
        break;
    case RunMove::StepBack:
        stepping.stepBack(order.group, progress);
        break;
    case RunMove::RunTo:
        if (!m_run->model().has(order.target))
            fail("The node to run to is gone.");
        stepping.runTo(order.target, progress);
        break;
    default:
        stepping.resume(progress);
    }
}

void RunEngine::runPlain(const Progress& progress) {
    const bool wasLoaded = m_run->isPlainLoaded();
    if (!m_run->hasRunPlain() || debugger().evaluator().hasOverwrites())
        m_run->restartDebugger(progress);
    debugger().rewind();

    QElapsedTimer timer;
    timer.start();
    const ValueData& values = m_run->runPlain(KeepLoaded::Yes, progress);
    const double milliseconds = static_cast<double>(timer.nsecsElapsed()) / 1e6;

    ++m_plainRuns;
    for (const ValueId id : modelOutputs(m_run->model())) {
        const auto found = values.find(id);
        if (found != values.end())
            m_plainOutputs[id] = {hashOf("plain", m_plainRuns, id.index), found->second,
                                  ValueSummary::of(found->second, progress)};
    }
    m_report.remark = formatted("Ran in {:.1f} ms{}", milliseconds, wasLoaded ? "" : ", loading included");
    if (const std::string summary = inputSummary(m_run->model(), m_run->inputs()); !summary.empty())
        m_report.remark += ". " + summary;
}

StoredValue RunEngine::valueOf(ValueId id, const Progress& progress) {
    // An edit has removed it, and the window is about to ask for another.
    if (!m_run->model().has(id))
        throw Cancelled();
    const auto plain = m_plainOutputs.find(id);
    if (m_run->hasRunPlain() && plain != m_plainOutputs.end())
        return plain->second;
    const SeenValue seen = debugger().seen()[id];
    if (!seen.summary || seen.isStale)
        m_report.hasNewValues = true;
    return *debugger().valueOf(id, progress);
}

void RunEngine::overwrite(ValueId id, Datum datum, const Progress& progress) {
    m_plainOutputs.clear();
    debugger().overwrite(id, std::move(datum), progress);
}

} // namespace graft
