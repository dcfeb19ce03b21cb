#pragma once

#include "core/compare/comparison.h"
#include "core/compare/diff.h"
#include "core/document/job_thread.h"
#include "core/document/run_setup.h"

namespace graft {

/// Compares a document with another model in the background, and keeps the last result.
class Comparer : public QObject {
    Q_OBJECT

public:
    enum class Against : std::uint8_t {
        Opened,
        File,
        Optimised,
        Unquantised,
        OneDnn,
        OneDnnBfloat16,
        Recording,
        Provider
    };
    struct Request {
        Against against = Against::Opened;
        std::filesystem::path file;
        /// Else the numbers are compared. Only with Opened and File.
        bool ofStructure = false;
        ChosenTolerance tolerance;
    };

    Comparer(Document& document, const RunSetup& setup);

    void start(const Request& request);
    void clear();
    JobThread& job() { return m_job; }

    const Request& request() const { return m_request; }
    /// The document's model as it was compared. The results are in its ids.
    const Model& model() const { return m_compared; }
    /// At most one of the three is set.
    const Shared<Comparison>& numbers() const { return m_numbers; }
    const Shared<ModelDiff>& structure() const { return m_structure; }
    const QString& failure() const { return m_failure; }
    bool isStale() const { return m_revision != m_document.editor().revision(); }

Q_SIGNALS:
    void started();
    /// With a result, a failure or nothing.
    void finished();

private:
    Document& m_document;
    const RunSetup& m_setup;
    Model m_opened;
    Request m_request;
    Model m_compared;
    std::uint64_t m_revision = 0;
    Shared<Comparison> m_numbers;
    Shared<ModelDiff> m_structure;
    QString m_failure;
    JobThread m_job;
};

} // namespace graft
