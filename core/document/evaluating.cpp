#include "core/document/evaluating.h"

#include "core/io/open.h"

namespace graft {

Evaluating::Evaluating(Document& document, const RunSetup& setup)
    : m_document(document), m_setup(setup), m_opened(document.model()) {}

void Evaluating::start(const Request& request) {
    m_request = request;
    m_revision = m_document.editor().revision();
    m_result = nullptr;
    m_failure.clear();

    // The table or folder takes the place of the chosen sample. What was typed for other inputs stays.
    InputChoices choices = m_setup.settings().inputs();
    choices.setSample(m_document.model(), {}, {});
    EvalRequest job{.samples = m_setup.sampleSpec(), .options = m_setup.settings().runtime};
    job.options.optimisation = m_setup.settings().profileLevel;
    job.samples.set = request.samples;
    job.samples.texts.clear();
    job.samples.files.clear();
    job.samples.given.clear();
    for (const auto& [id, given] : choices.given)
        job.samples.given.emplace_back(m_document.model().value(id).name, given);
    if (request.against == Against::Opened)
        job.models.emplace_back("The original", m_opened);
    job.models.emplace_back(request.against == Against::Opened ? "As edited" : m_document.path().filename().string(),
                            m_document.model());

    m_job.start(
        [job, request, choices = m_setup.settings().companions,
         runtimes = m_document.runtimes()](const Progress& progress) {
            EvalRequest whole = job;
            if (request.against == Against::File) {
                const Model other = openModel(request.file, {progress.stop}).model;
                const bool hasOwnName = request.file.filename() != job.models.front().path;
                whole.models.emplace(whole.models.begin(),
                                     (hasOwnName ? request.file.filename() : request.file).string(), other,
                                     std::make_shared<Companions>(other, request.file, choices));
            }
            return share(runJob(whole, JobContext::with(runtimes, progress)));
        },
        [this](Shared<EvalResult> result) {
            m_result = std::move(result);
            Q_EMIT finished();
        },
        [this](const std::exception& error) {
            m_failure = error.what();
            Q_EMIT finished();
        });
    Q_EMIT started();
}

} // namespace graft
