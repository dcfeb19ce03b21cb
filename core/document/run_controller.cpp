#include "core/document/run_controller.h"

#include "core/debug/reproducer.h"
#include "core/model/naming.h"

namespace graft {
namespace {

using TaskKind = RunQueue::Task::Kind;

} // namespace

RunController::RunController(Document& document, RunSetup& setup)
    : m_document(document), m_setup(setup), m_queue(document.runtimes(), [this] { return engineSetup(); }) {
    m_quietPeriod.setSingleShot(true);
    m_quietPeriod.setInterval(std::chrono::milliseconds(150));
    connect(&m_quietPeriod, &QTimer::timeout, this, &RunController::progressed);
    connect(&m_queue, &RunQueue::taskStarted, this, [this] {
        m_fraction = 0;
        m_quietPeriod.start();
    });
    connect(&m_queue, &RunQueue::progressed, this, [this](double fraction) {
        m_fraction = fraction;
        Q_EMIT progressed();
    });
    connect(&m_queue, &RunQueue::reported, this, [this](const RunReport& report) { m_state.afterWork(report); });
    connect(&m_queue, &RunQueue::taskFinished, this, [this](bool isNews) {
        if (isNews)
            Q_EMIT changed();
        else
            Q_EMIT progressed();
    });
    connect(&document, &Document::changed, this, &RunController::followChange);
    connect(&setup, &RunSetup::computationChanged, this, &RunController::followChange);
    // The weights may lie elsewhere now.
    connect(&document, &Document::saved, this, [this] { ++m_version; });
}

RunEngine::Setup RunController::engineSetup() const {
    const RunSettings& settings = m_setup.settings();
    return {.version = m_version,
            .shapeWork = m_document.editor().shapeWork(),
            .inputs = m_setup.inputSpec(),
            .runtime = settings.runtime,
            .budget = settings.budget,
            .breakpoints = settings.breakpoints};
}

void RunController::enqueue(RunQueue::Task task) {
    // Each step is followed by a fetch, and all that listens would draw itself twice more for it.
    const bool isNews = !isActive() || task.kind != TaskKind::Fetch;
    m_state.start();
    m_queue.add(std::move(task));
    if (isNews)
        Q_EMIT changed();
}

void RunController::followChange() {
    ++m_version;
    m_group.clear();
    if (isActive()) {
        interrupt();
        enqueue({.finish = [this](const RunReport&) { m_state.afterEdit(); }});
    }
    Q_EMIT valuesOutdated();
}

void RunController::move(RunMove move, NodeId target) {
    constexpr std::size_t maxWaitingSteps = 20;
    if (move == RunMove::Restart)
        interrupt();
    const bool mayTakeLong = move == RunMove::Continue || move == RunMove::Plain || move == RunMove::RunTo;
    if (isMoving() && (mayTakeLong || m_queue.waitingMoves() >= maxWaitingSteps))
        return;
    const auto prepare = [this, move, target]() -> RunEngine::Work {
        return [order = orderFor(move, target)](RunEngine& engine, const Progress& progress) {
            engine.move(order, progress);
        };
    };
    enqueue({TaskKind::Move, prepare, [this, move](const RunReport& report) { finishMove(move, report); }});
}

RunEngine::MoveOrder RunController::orderFor(RunMove move, NodeId target) const {
    RunEngine::MoveOrder order{move, target, m_group};
    if (move == RunMove::StepBack && currentNode())
        order.group = foldedWith(currentNode());
    if (phase() == RunPhase::Finished) {
        // After stepping to the end, Step into first enters the last node.
        const bool hasNoNodeToEnter = move == RunMove::StepInto && lastMove() == RunMove::Plain;
        order.startsOver = move == RunMove::Continue || move == RunMove::Step || hasNoNodeToEnter;
    }
    return order;
}

/// The folded group that a move has come into, if that move takes groups as one and nothing has stopped it.
std::vector<NodeId> RunController::groupAfter(RunMove move, const RunReport& report) const {
    const bool takesGroups = move == RunMove::Step || move == RunMove::StepBack || move == RunMove::Restart;
    const bool wasStopped = phase() == RunPhase::Failed || !pause().reason.empty() || report.wasCancelled;
    if (!takesGroups || wasStopped || !currentNode())
        return {};
    return foldedWith(currentNode());
}

void RunController::finishMove(RunMove move, const RunReport& report) {
    m_state.afterMove(move, report);
    m_group = groupAfter(move, report);
    // A step back lands at the end of a group already.
    if (!m_group.empty() && move != RunMove::StepBack)
        stepThroughGroup();
    else
        announceArrival(report);
}

void RunController::stepThroughGroup() {
    const auto prepare = [this]() -> RunEngine::Work {
        return [group = m_group](RunEngine& engine, const Progress& progress) {
            engine.debugger().stepThrough(group, progress);
        };
    };
    const auto finish = [this](const RunReport& report) {
        m_state.afterMove(RunMove::Step, report);
        m_group = groupAfter(RunMove::Step, report);
        announceArrival(report);
    };
    m_queue.addFirst({TaskKind::Move, prepare, finish});
}

void RunController::announceArrival(const RunReport& report) {
    // Keys that were tapped ahead must not carry the run past a breakpoint, a failure or its end.
    if (phase() != RunPhase::Paused || !pause().reason.empty())
        m_queue.dropMoves();
    Q_EMIT arrived(!m_group.empty());
    if (phase() == RunPhase::Failed)
        Q_EMIT notice(QString::fromStdString(report.failure), true);
    else if (lastMove() == RunMove::Plain)
        Q_EMIT notice({}, false);
    else
        Q_EMIT notice(QString::fromStdString(pause().reason + " " + report.remark).trimmed(), false);
    Q_EMIT valuesOutdated();
}

void RunController::interrupt() {
    m_queue.dropMoves();
    m_queue.cancel(TaskKind::Move);
}

void RunController::stop() {
    if (!isActive())
        return;
    m_state.stop();
    m_group.clear();
    m_queue.clear();
    Q_EMIT stopped();
    Q_EMIT changed();
}

void RunController::fetch(std::vector<ValueId> ids, const QObject* receiver,
                          std::function<void(std::vector<StoredValue>)> done,
                          std::function<void(const QString&)> failed) {
    forgetFetch(receiver);
    const auto values = std::make_shared<std::vector<StoredValue>>();
    RunEngine::Work work = [values, ids = std::move(ids)](RunEngine& engine, const Progress& progress) {
        // The work is done a second time if the first sizes of made-up inputs fail.
        values->clear();
        for (const ValueId id : ids)
            values->push_back(engine.valueOf(id, progress));
    };
    auto finish = [values, done = std::move(done), failed = std::move(failed)](const RunReport& report) {
        if (report.wasCancelled || !report.failure.empty())
            failed(QString::fromStdString(report.failure));
        else
            done(std::move(*values));
    };
    enqueue({TaskKind::Fetch, [work = std::move(work)] { return work; }, std::move(finish), receiver});
}

void RunController::performAndTell(RunEngine::Work work, const QString& success) {
    const auto finish = [this, success](const RunReport& report) {
        if (report.failure.empty())
            Q_EMIT notice(success, false);
        else
            Q_EMIT notice(QString::fromStdString(report.failure), true);
        Q_EMIT valuesOutdated();
    };
    enqueue({TaskKind::Other, [work = std::move(work)] { return work; }, finish});
}

void RunController::overwrite(ValueId id, std::function<Datum(const Datum&)> change) {
    const auto work = [id, change = std::move(change)](RunEngine& engine, const Progress& progress) {
        engine.overwrite(id, change(engine.valueOf(id, progress).datum), progress);
    };
    performAndTell(work, "Overwritten for this run. What depends on it is computed from the new value.");
}

void RunController::saveReproducer(NodeId id, const std::filesystem::path& folder) {
    const auto save = [id, folder, sources = m_document.sources()](RunEngine& engine, const Progress& progress) {
        const OutputGuard guard(sources);
        graft::saveReproducer(engine.debugger(), id, folder, progress);
    };
    performAndTell(save, QString::fromStdString(formatted("{} and its inputs are in {}.",
                                                          describe(m_document.model(), id), folder.string())));
}

NodeId RunController::currentNode() const {
    const NodeId id = m_state.currentNode();
    return m_document.model().has(id) ? id : NodeId{};
}

QString RunController::status() const {
    if (!busy() || m_quietPeriod.isActive())
        return QString::fromStdString(m_state.status());
    const QString activity = isMoving() ? "Running…" : "Computing…";
    return m_fraction > 0 ? QString("%1 %2 %").arg(activity).arg(qRound(m_fraction * 100)) : activity;
}

} // namespace graft
