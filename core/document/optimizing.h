#pragma once

#include "core/document/job_thread.h"
#include "core/document/run_setup.h"
#include "core/quantize/quantize_findings.h"

namespace graft {

/// Makes and measures versions of a document's model at lower precisions, in the background. The model stays as it is
/// until one is applied.
class Optimizing : public QObject {
    Q_OBJECT

public:
    struct Request {
        Width width = Width::Int8;
        Dialect dialect = Dialect::Cpu;
        /// May be empty.
        std::filesystem::path samples;
        std::optional<double> maxLoss;
    };

    Optimizing(Document& document, const RunSetup& setup);

    void start(const Request& request);
    /// With the other choices of the last request.
    void startOn(const std::filesystem::path& samples) {
        start({m_request.width, m_request.dialect, samples, m_request.maxLoss});
    }
    /// Measures the chosen version with that layer in float, or quantized again if it is so. Nothing is calibrated
    /// anew.
    void toggleFloat(std::size_t layer);
    void choose(std::size_t version);
    JobThread& job() { return m_job; }
    /// Whether the user waits for a result. The float16 version comes besides.
    bool isMeasuring() const;

    const Request& request() const { return m_request; }
    /// Null until there are any.
    const Shared<QuantizeFindings>& findings() const { return m_findings; }
    std::size_t chosen() const { return m_chosen; }
    /// Those of the chosen version, or of the one that is being measured.
    const Forms& shownForms() const { return m_shownForms; }
    const QString& failure() const { return m_failure; }
    bool isStale() const { return m_revision != m_document.editor().revision(); }

    /// The command that stands for the chosen version in the history, and a script that makes it the model.
    Words chosenCommand() const;
    Editor::Script chosenScript() const;
    /// Whether that command is the last edit.
    bool isApplied() const;

Q_SIGNALS:
    void started();
    void changed();

private:
    void take(QuantizeFindings findings);
    void addHalfVersion();
    void showFailure(const std::exception& error);

    Document& m_document;
    const RunSetup& m_setup;
    Request m_request;
    /// How its samples were read, as options of `quantize`.
    Words m_readingWords;
    std::uint64_t m_revision = 0;
    /// Only the job's thread looks into it.
    std::shared_ptr<QuantizeStudy> m_study;
    Shared<QuantizeFindings> m_findings;
    std::size_t m_chosen = 0;
    Forms m_shownForms;
    QString m_failure;
    JobThread m_job;
};

} // namespace graft
