#include "core/document/comparer.h"

#include "core/io/open.h"

namespace graft {

Comparer::Comparer(Document& document, const RunController& run)
    : m_document(document), m_run(run), m_opened(document.model()) {}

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
    Engine engine = m_run.settings().runtime.engine;
    engine.kind = request.against == Against::OneDnn           ? Engine::Kind::OneDnn
                  : request.against == Against::OneDnnBfloat16 ? Engine::Kind::OneDnnBfloat16
                                                               : Engine::Kind::Ort;
    const CompareOptions options{m_run.inputSpec(), m_run.settings().runtime.on(engine), m_run.settings().budget,
                                 request.tolerance};
    using Result = std::pair<Shared<Comparison>, Shared<ModelDiff>>;
    m_job.start(
        [request, options, model = m_compared, opened = m_opened](const Progress& progress) -> Result {
            if (options.runtime.engine.kind != Engine::Kind::Ort)
                return {share(compareWithEngine(model, options, progress)), nullptr};
            if (request.against == Against::Optimised)
                return {share(compareWithOptimised(model, options, progress)), nullptr};
            if (request.against == Against::Unquantised)
                return {share(compareWithUnquantised(model, options, progress)), nullptr};
            const Model other = request.against == Against::Opened ? opened
                                : request.ofStructure              ? openVersion(request.file, {progress.stop})
                                                                   : openModel(request.file, {progress.stop}).model;
            if (request.ofStructure)
                return {nullptr, share(diffModels(other, model, progress))};
            return {share(compareModels(model, other, options, progress, true)), nullptr};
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
