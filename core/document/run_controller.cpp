#include "core/document/run_controller.h"

#include "core/model/text.h"
#include "core/run/run_session.h"

#include <QElapsedTimer>

namespace graft {

struct RunController::Update {
    std::vector<std::pair<ValueId, Result>> results;
    NodeId current;
    bool finished = false;
    std::string status;
};

struct RunController::Engine {
    std::unique_ptr<WorkerClient> worker;
    std::unique_ptr<RunSession> session;
    bool generated = false;

    void begin(const Editor::ShapeWork& work, const InputSpec& spec, const Progress& progress) {
        session.reset();
        if (!worker)
            worker = std::make_unique<WorkerClient>();
        Inputs inputs = makeInputs(work.model, spec);
        generated = !inputs.generated.empty();
        session = std::make_unique<RunSession>(work.model, work.run(progress), *worker, std::move(inputs.data),
                                               modelOutputs(work.model));
    }

    Update advance(const Model& model, Stride stride, const Progress& progress) const {
        QElapsedTimer timer;
        timer.start();
        Update update;
        std::vector<ValueId> fresh = session->stepsDone() == 0 ? requiredInputs(model) : std::vector<ValueId>();
        if (stride == Stride::All || session->finished())
            session->runAll(progress);
        for (bool first = true; !session->finished() && (first || stride == Stride::Rest); first = false)
            fresh.append_range(model.node(update.current = session->step(progress)).outputs);
        update.finished = session->finished();
        if (update.finished)
            fresh.append_range(modelOutputs(model));
        for (const ValueId id : fresh)
            if (const auto found = session->values().find(id); found != session->values().end())
                update.results.emplace_back(id, Result{found->second, statisticsOf(found->second.tensor)});
        if (stride != Stride::One)
            update.current = {};
        update.status =
            stride == Stride::All
                ? formatted("Ran {} in {} ms, loading included", counted(session->stepCount(), "node"), timer.elapsed())
            : update.finished ? formatted("Finished all {}", counted(session->stepCount(), "node"))
                              : formatted("Paused after node {} of {}", session->stepsDone(), session->stepCount());
        return update;
    }
};

RunController::RunController(Document& document, QObject* parent)
    : QObject(parent), m_document(document), m_engine(std::make_shared<Engine>()) {
    connect(&m_job, &Job::busyChanged, this, &RunController::changed);
    // Values of another model than the one on screen would mislead.
    connect(&document, &Document::changed, this, &RunController::stop);
}

RunController::~RunController() {
    m_job.cancel();
    // The worker's process belongs to the job's thread.
    m_job.post([engine = m_engine] {
        engine->session.reset();
        engine->worker.reset();
    });
}

void RunController::setInputs(Choices inputs) {
    m_inputs = std::move(inputs);
    stop();
}

InputSpec RunController::inputSpec() const {
    InputSpec spec{.set = m_inputs.set, .dims = m_inputs.dims, .seed = m_inputs.seed};
    for (const auto& [id, path] : m_inputs.files)
        if (m_document.model().isInput(id))
            spec.files.emplace_back(m_document.model().value(id).name, path);
    return spec;
}

void RunController::run() {
    advance(m_state == State::Paused ? Stride::Rest : Stride::All);
}

void RunController::step() {
    advance(Stride::One);
}

void RunController::stop() {
    if (m_state == State::Idle && !busy())
        return;
    m_state = State::Idle;
    m_current = {};
    m_queuedSteps = 0;
    m_status.clear();
    m_results.clear();
    m_job.abandon();
    m_job.post([engine = m_engine] { engine->session.reset(); });
    Q_EMIT changed();
}

const RunController::Result* RunController::result(ValueId id) const {
    const auto found = m_results.find(id);
    return found == m_results.end() ? nullptr : &found->second;
}

void RunController::advance(Stride stride) {
    if (busy()) {
        // A key that is held down or tapped quickly means that many steps.
        m_queuedSteps += stride == Stride::One ? 1 : 0;
        return;
    }
    const bool begins = m_state != State::Paused;
    if (begins)
        stop();
    m_status = "Running…";
    m_job.start(
        [engine = m_engine, work = m_document.editor().shapeWork(), spec = inputSpec(), begins,
         stride](const Progress& progress) {
            if (begins)
                engine->begin(work, spec, progress);
            try {
                return engine->advance(work.model, stride, progress);
            } catch (const RunError& error) {
                const char* hint =
                    " Some inputs were generated; if the model needs real sizes or values, set them under Run inputs.";
                throw RunError(error.what() + std::string(engine->generated && error.inKernel() ? hint : ""),
                               error.node());
            }
        },
        [this](Update update) { take(std::move(update)); },
        [this](const std::exception& error) { takeFailure(error); });
}

void RunController::take(Update update) {
    for (auto& [id, result] : update.results)
        m_results.insert_or_assign(id, std::move(result));
    m_state = update.finished ? State::Finished : State::Paused;
    m_current = update.current;
    m_status = QString::fromStdString(update.status);
    Q_EMIT changed();
    Q_EMIT arrived();
    const int queued = std::exchange(m_queuedSteps, 0);
    if (queued > 0 && m_state == State::Paused) {
        step();
        m_queuedSteps = queued - 1;
    }
}

void RunController::takeFailure(const std::exception& error) {
    const auto* located = dynamic_cast<const RunError*>(&error);
    m_state = State::Failed;
    m_current = located ? located->node() : NodeId{};
    m_status = error.what();
    m_queuedSteps = 0;
    Q_EMIT changed();
    Q_EMIT arrived();
}

} // namespace graft
