#pragma once

#include "core/document/job_thread.h"
#include "core/document/run_setup.h"
#include "core/document/tryout_engine.h"

#include <QElapsedTimer>
#include <QTimer>

namespace graft {

/// Runs a document's model on the chosen sample in the background, and keeps its answer. It leaves the debugger alone.
/// Once it has an answer it renews that after each edit, unless that takes long.
class Tryout : public QObject {
    Q_OBJECT

public:
    Tryout(Document& document, RunSetup& setup);
    ~Tryout() override;

    /// Makes this the sample of the chosen set of inputs, and answers it.
    void setSample(std::vector<std::string> texts, std::vector<std::filesystem::path> files);
    /// For an encoder and its decoder the answer is what they generate.
    void answer();
    /// It heeds the breakpoints. With `breakAtToken`, from 1, it stops before that token whatever they say.
    void generate(std::size_t maxTokens, std::size_t breakAtToken = 0);
    void stop();

    /// Whether the model is an encoder or a decoder whose other half lies beside it.
    bool isPair() const;
    JobThread& job() { return m_job; }
    bool isGenerating() const { return m_job.busy() && m_isGenerating; }
    /// Null before the first answer, and after a failure.
    const Shared<TryoutReport>& report() const { return m_report; }
    /// Null if nothing has been generated from this sample.
    const Shared<TryoutReport>& generated() const { return m_generated; }
    /// What has been generated so far, while that goes on or after it was stopped.
    const QString& growingText() const { return m_growingText; }
    const QString& failure() const { return m_failure; }
    /// The model or the settings have changed since the answer.
    bool isStale() const { return m_isStale; }
    /// What the last try took from the companions.
    const std::vector<TakenSetting>& taken() const { return m_taken; }

Q_SIGNALS:
    void changed();
    /// The user has given a sample, and will want to see its answer.
    void sampleGiven();
    /// The generation has stopped at a pass, which is now the chosen inputs.
    void passChosen(bool isAtBreakpoint);

private:
    using Work = std::function<TryoutReport(TryoutEngine&, const TryoutEngine::Setup&, const Progress&)>;

    void followChange();
    void start(const Shared<Companions>& companions, Work work, std::function<void(TryoutReport)> take);
    void finish(const Shared<Companions>& companions);

    Document& m_document;
    RunSetup& m_setup;
    Shared<TryoutReport> m_report;
    Shared<TryoutReport> m_generated;
    QString m_growingText;
    QString m_failure;
    std::vector<TakenSetting> m_taken;
    std::uint64_t m_version = 0;
    RuntimeOptions m_options;
    /// Rises with each piece of work, so that text from an earlier one is dropped.
    std::uint64_t m_turn = 0;
    bool m_isStale = false;
    bool m_isGenerating = false;
    bool m_isChoosingPass = false;
    /// Stopping a run would unload the model, so a newer sample waits for the end of that run.
    bool m_mustAnswerAgain = false;
    QElapsedTimer m_sinceStart;
    bool m_wasQuick = false;
    QTimer m_renewal;
    /// It is touched only on the thread of m_job.
    std::shared_ptr<TryoutEngine> m_engine;
    JobThread m_job;
};

} // namespace graft
