#pragma once

#include "core/document/job_thread.h"
#include "core/document/run_setup.h"
#include "core/jobs/eval_job.h"

namespace graft {

/// Evaluates a document's model on samples in the background, and keeps the last result.
class Evaluating : public QObject {
    Q_OBJECT

public:
    /// The model that comes first, and that this one is held against.
    enum class Against : std::uint8_t { Nothing, Opened, File };
    struct Request {
        std::filesystem::path samples;
        Against against = Against::Nothing;
        std::filesystem::path file;
    };

    Evaluating(Document& document, const RunSetup& setup);

    void start(const Request& request);
    /// The original, once the model has been edited.
    Against usualAgainst() const { return m_document.commands().empty() ? Against::Nothing : Against::Opened; }
    JobThread& job() { return m_job; }

    const Request& request() const { return m_request; }
    /// At most one of the two is set.
    const Shared<EvalResult>& result() const { return m_result; }
    const QString& failure() const { return m_failure; }
    bool isStale() const { return m_revision != m_document.editor().revision(); }

Q_SIGNALS:
    void started();
    void finished();

private:
    Document& m_document;
    const RunSetup& m_setup;
    Model m_opened;
    Request m_request;
    std::uint64_t m_revision = 0;
    Shared<EvalResult> m_result;
    QString m_failure;
    JobThread m_job;
};

} // namespace graft
