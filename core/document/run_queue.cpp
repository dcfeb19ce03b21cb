#include "core/document/run_queue.h"

namespace graft {

RunQueue::RunQueue(RuntimeFactory runtimes, std::function<RunEngine::Setup()> currentSetup)
    : m_currentSetup(std::move(currentSetup)), m_engine(std::make_shared<RunEngine>(std::move(runtimes))) {
    connect(&m_thread, &JobThread::progressed, this, &RunQueue::progressed);
}

RunQueue::~RunQueue() {
    clear();
}

void RunQueue::add(Task task) {
    if (task.kind == Task::Kind::Fetch) {
        m_waiting.push_back(std::move(task));
    } else {
        cancel(Task::Kind::Fetch);
        m_waiting.insert(std::ranges::find(m_waiting, Task::Kind::Fetch, &Task::kind), std::move(task));
    }
    if (!m_running)
        startNext();
}

void RunQueue::addFirst(Task task) {
    m_waiting.push_front(std::move(task));
}

void RunQueue::startNext() {
    if (m_waiting.empty())
        return;
    const Task& task = m_running.emplace(std::move(m_waiting.front()));
    m_waiting.pop_front();
    m_hasUsedEngine = true;
    Q_EMIT taskStarted();
    const RunEngine::Work work = task.prepare ? task.prepare() : nullptr;
    m_thread.start([engine = m_engine, work, setup = m_currentSetup()](
                       const Progress& progress) { return engine->perform(setup, work, progress); },
                   [this](const RunReport& report) { finishRunning(report); },
                   [this](const std::exception& error) {
                       const bool wasCancelled = dynamic_cast<const Cancelled*>(&error) != nullptr;
                       finishRunning({.wasCancelled = wasCancelled, .failure = wasCancelled ? "" : error.what()});
                   });
}

void RunQueue::finishRunning(const RunReport& report) {
    const bool isNews = !isRunning(Task::Kind::Fetch) || report.hasNewValues;
    Q_EMIT reported(report);
    // The task counts as running while it finishes, so that what it asks for is only queued.
    const auto finish = m_running ? m_running->finish : nullptr;
    if (finish)
        finish(report);
    m_running.reset();
    startNext();
    Q_EMIT taskFinished(isNews);
}

void RunQueue::dropMoves() {
    std::erase_if(m_waiting, [](const Task& task) { return task.kind == Task::Kind::Move; });
}

void RunQueue::cancel(Task::Kind kind) {
    if (isRunning(kind))
        m_thread.cancel();
}

void RunQueue::forgetFetch(const QObject* receiver) {
    std::erase_if(m_waiting, [receiver](const Task& task) { return task.receiver == receiver; });
    if (m_running && m_running->receiver == receiver) {
        m_running->finish = nullptr;
        m_thread.cancel();
    }
}

void RunQueue::clear() {
    m_waiting.clear();
    m_running.reset();
    m_thread.abandon();
    if (std::exchange(m_hasUsedEngine, false))
        m_thread.post([engine = m_engine] { engine->end(); });
}

std::size_t RunQueue::waitingMoves() const {
    return static_cast<std::size_t>(std::ranges::count(m_waiting, Task::Kind::Move, &Task::kind));
}

} // namespace graft
