#include "core/document/comparer.h"

#include "core/io/open.h"
#include "core/jobs/compare_job.h"
#include "core/jobs/diff_job.h"

namespace graft {
namespace {

Engine::Kind engineOf(Comparer::Against against) {
    if (against == Comparer::Against::OneDnnBfloat16)
        return Engine::Kind::OneDnnBfloat16;
    return against == Comparer::Against::OneDnn ? Engine::Kind::OneDnn : Engine::Kind::Ort;
}

CompareRequest::Rival rivalOf(Comparer::Against against) {
    if (against == Comparer::Against::Recording)
        return CompareRequest::Rival::Recording;
    if (against == Comparer::Against::Optimised)
        return CompareRequest::Rival::Optimised;
    if (against == Comparer::Against::Provider)
        return CompareRequest::Rival::Provider;
    if (against == Comparer::Against::Unquantised)
        return CompareRequest::Rival::Unquantised;
    return engineOf(against) == Engine::Kind::Ort ? CompareRequest::Rival::OtherModel : CompareRequest::Rival::Engine;
}

} // namespace

Comparer::Comparer(Document& document, const RunSetup& setup)
    : m_document(document), m_setup(setup), m_opened(document.model()) {}

void Comparer::clear() {
    m_job.abandon();
    m_numbers = nullptr;
    m_structure = nullptr;
    m_failure.clear();
    Q_EMIT finished();
}

void Comparer::start(const Request& request) {
    clear();
    m_request = request;
    m_compared = m_document.model();
    m_revision = m_document.editor().revision();
    Engine engine = m_setup.settings().runtime.engine;
    engine.kind = engineOf(request.against);
    CompareOptions options{m_setup.inputSpec(), m_setup.settings().runtime.on(engine), m_setup.settings().budget,
                           request.tolerance};
    // The provider gets the model as it will be shipped.
    if (request.against == Against::Provider)
        options.runtime.optimisation = m_setup.settings().profileLevel;
    // A recording holds the inputs that it was made with, so the sample that was last tried has no say.
    if (request.against == Against::Recording)
        options.inputs = {.given = options.inputs.given,
                          .readImage = options.inputs.readImage,
                          .foundCompanions = options.inputs.foundCompanions};
    using Result = std::pair<Shared<Comparison>, Shared<ModelDiff>>;
    m_job.start(
        [request, options, model = m_compared, opened = m_opened,
         runtimes = m_document.runtimes()](const Progress& progress) -> Result {
            CompareRequest job{model, rivalOf(request.against), opened, true, options, request.file};
            const bool readsFile = job.rival == CompareRequest::Rival::OtherModel && request.against != Against::Opened;
            if (readsFile && request.ofStructure)
                job.other = openVersion(request.file, {progress.stop});
            else if (readsFile)
                job.other = openModel(request.file, {progress.stop}).model;
            const JobContext context = JobContext::with(runtimes, progress);
            if (request.ofStructure)
                return {nullptr, share(runJob(DiffRequest{job.other, model}, context).diff)};
            return {share(runJob(job, context).comparison), nullptr};
        },
        [this](Result result) {
            std::tie(m_numbers, m_structure) = std::move(result);
            Q_EMIT finished();
        },
        [this](const std::exception& error) {
            m_failure = error.what();
            Q_EMIT finished();
        });
    Q_EMIT started();
}

} // namespace graft
