#include "core/document/run_controller.h"

#include "core/base/text.h"
#include "core/debug/reproducer.h"
#include "core/document/run_engine.h"
#include "core/model/naming.h"

namespace graft {

struct RunController::Outcome : RunEngine::Report {};

RunController::RunController(Document& document, ImageReader readImage, QObject* parent)
    : QObject(parent),
      m_document(document),
      m_readImage(std::move(readImage)),
      m_settings(readRunSettings(document.path(), document.model())),
      m_savedModel(document.model()),
      m_engine(std::make_shared<RunEngine>()) {
    connect(&m_job, &JobThread::progressed, this, [this](double fraction) {
        m_fraction = fraction;
        Q_EMIT progressed();
    });
    m_slowness.setSingleShot(true);
    m_slowness.setInterval(150);
    connect(&m_slowness, &QTimer::timeout, this, &RunController::progressed);
    connect(&document, &Document::changed, this, &RunController::followChange);
    connect(&document, &Document::saved, this, [this] {
        m_savedModel = m_document.model();
        keepSettings();
        // The weights may lie elsewhere now.
        ++m_version;
    });
}

RunController::~RunController() {
    m_job.cancel();
    if (m_isActive)
        m_job.post([engine = m_engine] { engine->end(); });
}

void RunController::changeSetup(const std::function<void(RunSettings&)>& change) {
    changeSettings(change);
    followChange();
}

void RunController::changeSettings(const std::function<void(RunSettings&)>& change) {
    RunSettings settings = m_settings;
    change(settings);
    m_settings = std::move(settings);
    keepSettings();
    Q_EMIT settingsChanged();
}

void RunController::keepSettings() {
    try {
        writeRunSettings(m_document.path(), m_savedModel, m_document.model(), m_settings);
    } catch (const Error& error) {
        if (!std::exchange(m_toldOfUnsavedSettings, true))
            Q_EMIT notice(QString("Inputs and breakpoints will not be remembered. ") + error.what(), true);
    }
}

InputSpec RunController::inputSpec() const {
    const InputChoices& choices = m_settings.inputs();
    InputSpec spec{.set = choices.set,
                   .dims = choices.dims,
                   .seed = choices.seed,
                   .image = choices.image,
                   .readImage = m_readImage};
    for (const auto& [id, given] : choices.given)
        if (m_document.model().isInput(id))
            spec.given.emplace_back(m_document.model().value(id).name, given);
    return spec;
}

void RunController::followChange() {
    ++m_version;
    m_group.clear();
    if (m_isActive) {
        interrupt();
        if (m_running && m_running->receiver)
            m_job.cancel();
        enqueue({.finish = [this](const Outcome&) {
            // The edit may have mended it.
            if (m_state == State::Failed || (m_state == State::Finished && !m_wasPlain && !m_pause.isFinished))
                m_state = m_pause.stack.empty() || m_wasPlain ? State::Idle : State::Paused;
            m_failedNode = {};
            m_status = m_state == State::Idle
                           ? ""
                           : "Changed since the last step. Stale values are run again when they are needed";
        }});
    }
    Q_EMIT valuesOutdated();
}

void RunController::enqueue(Task task) {
    // Each step is followed by a fetch, and all that listens would draw itself twice more for it.
    const bool isNews = !std::exchange(m_isActive, true) || !task.receiver;
    // Fetches go last.
    m_queue.insert(task.receiver ? m_queue.end() : std::ranges::find_if(m_queue, &Task::receiver), std::move(task));
    if (!m_running)
        startNext();
    if (isNews)
        Q_EMIT changed();
}

void RunController::startNext() {
    if (m_queue.empty())
        return;
    const Task& task = m_running.emplace(std::move(m_queue.front()));
    m_queue.pop_front();
    m_fraction = 0;
    m_slowness.start();
    const auto finish = [this](const Outcome& outcome) {
        if (!outcome.pause.stack.empty() || !outcome.wasCancelled) {
            m_pause = outcome.pause;
            m_seen = outcome.seen;
            m_bytesInMemory = outcome.bytesInMemory;
        }
        const bool isNews = !m_running || !m_running->receiver || outcome.hasNewValues;
        // It counts as running until then, so that what it asks for is only queued.
        if (const auto done = m_running ? m_running->finish : nullptr)
            done(outcome);
        m_running.reset();
        startNext();
        if (isNews)
            Q_EMIT changed();
        else
            Q_EMIT progressed();
    };
    m_job.start([engine = m_engine, work = task.prepare ? task.prepare() : nullptr,
                 setup = RunEngine::Setup{m_version, m_document.editor().shapeWork(), inputSpec(), m_settings.runtime,
                                          m_settings.budget, m_settings.breakpoints}](
                    const Progress& progress) { return Outcome{engine->perform(setup, work, progress)}; },
                finish,
                [finish](const std::exception& error) {
                    const bool wasCancelled = dynamic_cast<const Cancelled*>(&error) != nullptr;
                    finish({{.wasCancelled = wasCancelled, .failure = wasCancelled ? "" : error.what()}});
                });
}

void RunController::move(Move move, NodeId target) {
    constexpr std::ptrdiff_t maxWaiting = 20;
    const bool isStep = move != Move::Continue && move != Move::Plain && move != Move::RunTo;
    if (move == Move::Restart)
        interrupt();
    if (isMoving() && (!isStep || std::ranges::count_if(m_queue, &Task::isMove) >= maxWaiting))
        return;
    if (m_running && m_running->receiver)
        m_job.cancel();
    const auto remark = std::make_shared<std::string>();
    enqueue({[=, this] { return workFor(move, target, remark); },
             [=, this](const Outcome& outcome) { finishMove(move, outcome, *remark); }, true});
}

RunController::Work RunController::workFor(Move move, NodeId target, const std::shared_ptr<std::string>& remark) const {
    const bool startsOver =
        m_state == State::Finished && (move == Move::Continue || move == Move::Step || move == Move::StepInto);
    const bool entersFirst = move == Move::StepInto && m_state == State::Finished && !m_wasPlain;
    return [=, group = move == Move::StepBack && currentNode() ? foldedWith(currentNode())
                                                               : m_group](RunEngine& engine, const Progress& progress) {
        if (move == Move::Plain) {
            const auto [milliseconds, hasLoaded] = engine.runPlain(progress);
            *remark = formatted("Ran in {:.1f} ms{}", milliseconds, hasLoaded ? ", loading included" : "");
            if (const std::string summary = engine.inputSummary(); !summary.empty())
                *remark += ". " + summary;
            return;
        }
        Debugger& debugger = engine.stepping();
        if (startsOver && !entersFirst)
            debugger.rewind();
        switch (move) {
        case Move::Restart:
            engine.restart(progress);
            [[fallthrough]];
        case Move::Step:
            debugger.step(progress);
            break;
        case Move::StepInto:
            if (!group.empty())
                debugger.stepBack(group, progress);
            if (group.empty())
                debugger.stepInto(progress);
            else
                debugger.step(progress);
            break;
        case Move::StepOut:
            debugger.stepOut(progress);
            break;
        case Move::StepBack:
            debugger.stepBack(group, progress);
            break;
        case Move::RunTo:
            if (!debugger.evaluator().model().has(target))
                fail("The node to run to is gone.");
            debugger.runTo(target, progress);
            break;
        default:
            debugger.resume(progress);
        }
        if (const Pause pause = debugger.pause(); pause.isFinished || pause.culprit)
            *remark = engine.steppingOverflow(progress);
        if (remark->empty() && debugger.pause().isFinished)
            *remark = engine.inputSummary();
    };
}

void RunController::finishMove(Move move, const Outcome& outcome, const std::string& remark, bool isThroughGroup) {
    m_wasPlain = move == Move::Plain;
    m_wasStep = !m_wasPlain && move != Move::Continue;
    m_failedNode = outcome.failedNode;
    m_state = !outcome.failure.empty()                                        ? State::Failed
              : m_pause.stack.empty() || (m_wasPlain && outcome.wasCancelled) ? State::Idle
              : m_wasPlain || (m_pause.isFinished && m_pause.reason.empty())  ? State::Finished
                                                                              : State::Paused;
    const bool isUndisturbed = m_state != State::Failed && m_pause.reason.empty() && !outcome.wasCancelled;
    const bool takesGroups = move == Move::Step || move == Move::StepBack || move == Move::Restart;
    m_group = takesGroups && isUndisturbed && currentNode() ? foldedWith(currentNode()) : std::vector<NodeId>();
    if (!m_group.empty() && !isThroughGroup && move != Move::StepBack) {
        m_queue.push_front({[this] {
                                return [group = m_group](RunEngine& engine, const Progress& progress) {
                                    engine.debugger().stepThrough(group, progress);
                                };
                            },
                            [this](const Outcome& rest) { finishMove(Move::Step, rest, {}, true); }, true});
        return;
    }
    if (m_state != State::Paused || !m_pause.reason.empty())
        dropMoves();

    const Pause::Level level = m_pause.stack.empty() ? Pause::Level() : m_pause.stack.back();
    m_status = QString::fromStdString(
        m_state == State::Failed               ? outcome.failure
        : m_wasPlain || m_state == State::Idle ? remark
        : m_state == State::Finished           ? "Finished after " + counted(level.total, "node")
        : level.done == 0                      ? "Paused before the first node"
                          : formatted("Paused after node {} of {}{}", level.done, level.total,
                                      level.iteration ? formatted(" in iteration {}", *level.iteration) : ""));
    Q_EMIT arrived(!m_group.empty());
    Q_EMIT notice(m_state == State::Failed ? m_status
                  : m_wasPlain             ? QString()
                                           : QString::fromStdString(m_pause.reason + " " + remark).trimmed(),
                  m_state == State::Failed);
    Q_EMIT valuesOutdated();
}

void RunController::dropMoves() {
    std::erase_if(m_queue, [](const Task& task) { return task.isMove; });
}

void RunController::interrupt() {
    dropMoves();
    if (isMoving())
        m_job.cancel();
}

void RunController::stop() {
    if (!std::exchange(m_isActive, false))
        return;
    m_state = State::Idle;
    m_pause = {};
    m_failedNode = {};
    m_group.clear();
    m_status.clear();
    m_seen = {};
    m_bytesInMemory = 0;
    m_queue.clear();
    m_running.reset();
    m_job.abandon();
    m_job.post([engine = m_engine] { engine->end(); });
    Q_EMIT stopped();
    Q_EMIT changed();
}

void RunController::fetch(std::vector<ValueId> ids, QObject* receiver,
                          std::function<void(std::vector<StoredValue>)> done,
                          std::function<void(const QString&)> failed) {
    forgetFetch(receiver);
    const auto values = std::make_shared<std::vector<StoredValue>>();
    Work work = [values, ids = std::move(ids)](RunEngine& engine, const Progress& progress) {
        for (const ValueId id : ids) {
            if (!engine.debugger().evaluator().model().has(id))
                throw Cancelled();
            values->push_back(engine.valueOf(id, progress));
        }
    };
    enqueue({.prepare = [work = std::move(work)] { return work; },
             .finish =
                 [values, done = std::move(done), failed = std::move(failed)](const Outcome& outcome) {
                     if (outcome.wasCancelled || !outcome.failure.empty())
                         failed(QString::fromStdString(outcome.failure));
                     else
                         done(std::move(*values));
                 },
             .receiver = receiver});
}

void RunController::forgetFetch(QObject* receiver) {
    std::erase_if(m_queue, [receiver](const Task& task) { return task.receiver == receiver; });
    if (m_running && m_running->receiver == receiver) {
        m_running->finish = nullptr;
        m_job.cancel();
    }
}

void RunController::errand(Work work, const QString& success) {
    if (m_running && m_running->receiver)
        m_job.cancel();
    enqueue({[work = std::move(work)] { return work; },
             [this, success](const Outcome& outcome) {
                 Q_EMIT notice(outcome.failure.empty() ? success : QString::fromStdString(outcome.failure),
                               !outcome.failure.empty());
                 Q_EMIT valuesOutdated();
             }});
}

void RunController::overwrite(ValueId id, std::function<Datum(const Datum&)> change) {
    errand(
        [id, change = std::move(change)](RunEngine& engine, const Progress& progress) {
            Datum datum = change(engine.valueOf(id, progress).datum);
            engine.stepping().overwrite(id, std::move(datum), progress);
        },
        "Overwritten for this run. What depends on it is computed from the new value.");
}

void RunController::saveReproducer(NodeId id, const std::filesystem::path& folder) {
    const auto save = [id, folder, sources = m_document.sources()](RunEngine& engine, const Progress& progress) {
        const OutputGuard guard(sources);
        graft::saveReproducer(engine.debugger(), id, folder, progress);
    };
    errand(save, QString::fromStdString(
                     formatted("{} and its inputs are in {}.", describe(m_document.model(), id), folder.string())));
}

NodeId RunController::currentNode() const {
    const NodeId id = m_failedNode ? m_failedNode : m_wasPlain || m_state == State::Idle ? NodeId{} : m_pause.node();
    return m_document.model().has(id) ? id : NodeId{};
}

QString RunController::status() const {
    if (!m_running || m_slowness.isActive())
        return m_status;
    return QString(isMoving() ? "Running…" : "Computing…") +
           (m_fraction > 0 ? QString(" %1 %").arg(qRound(m_fraction * 100)) : "");
}

} // namespace graft
