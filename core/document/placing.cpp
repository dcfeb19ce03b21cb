#include "core/document/placing.h"

#include "core/jobs/placement_job.h"

namespace graft {

Placing::Placing(Document& document, const RunSetup& setup) : m_document(document), m_setup(setup) {
    connect(&document, &Document::analysed, this, &Placing::follow);
    connect(&setup, &RunSetup::computationChanged, this, [this] {
        m_hasOtherSetup = true;
        follow();
    });
}

void Placing::start() {
    m_isWanted = true;
    launch(true);
    Q_EMIT started();
}

void Placing::follow() {
    if (!m_isWanted || (!m_hasOtherSetup && m_revision == m_document.editor().revision()))
        return;
    if (m_document.isLarge())
        Q_EMIT changed();
    else
        launch(false);
}

void Placing::launch(bool wasAskedFor) {
    // As for a profile, the model is loaded as it will be shipped.
    PlacementRequest request{m_document.model(), m_setup.settings().runtime};
    request.options.optimisation = m_setup.settings().profileLevel;
    m_revision = m_document.editor().revision();
    m_hasOtherSetup = false;
    m_placement = nullptr;
    m_failure.clear();
    m_job.start(
        [request, runtimes = m_document.runtimes()](const Progress& progress) {
            return share(runJob(request, JobContext::with(runtimes, progress)).placement);
        },
        [this, wasAskedFor](Shared<Placement> placement) {
            m_placement = std::move(placement);
            if (wasAskedFor)
                Q_EMIT placed();
            Q_EMIT changed();
        },
        [this](const std::exception& error) {
            m_isWanted = dynamic_cast<const Cancelled*>(&error) == nullptr;
            m_failure = m_isWanted ? error.what() : "";
            Q_EMIT changed();
        });
    Q_EMIT changed();
}

void Placing::clear() {
    m_job.abandon();
    m_isWanted = false;
    m_placement = nullptr;
    m_failure.clear();
    Q_EMIT changed();
}

} // namespace graft
