#pragma once

#include "core/document/document.h"
#include "core/run/inputs.h"
#include "core/run/statistics.h"

#include <unordered_map>

namespace graft {

/// Runs and steps a document in the background, and keeps the values for the window to show.
class RunController : public QObject {
    Q_OBJECT

public:
    enum class State : std::uint8_t { Idle, Paused, Finished, Failed };

    struct Result {
        Datum datum;
        Statistics statistics;
    };

    /// As an InputSpec, but with files tied to inputs and not to their names, which edits change.
    struct Choices {
        std::filesystem::path set;
        std::map<ValueId, std::filesystem::path> files;
        DimValues dims;
        std::uint64_t seed = 0;
    };

    explicit RunController(Document& document, QObject* parent = nullptr);
    ~RunController() override;

    const Choices& inputs() const { return m_inputs; }
    InputSpec inputSpec() const;
    /// Ends the run that used the old ones.
    void setInputs(Choices inputs);

    /// The whole model at once; when paused, the rest of it step by step.
    void run();
    /// One node on, from the start unless it is paused.
    void step();
    /// At once, whatever the runtime is doing. Forgets the values.
    void stop();

    State state() const { return m_state; }
    bool busy() const { return m_job.busy(); }
    /// The node that ran last when stepping, or the one that failed.
    NodeId currentNode() const { return m_current; }
    /// For a status line, or why the run failed.
    const QString& status() const { return m_status; }
    /// Null if this run has not computed it.
    const Result* result(ValueId id) const;

Q_SIGNALS:
    void changed();
    /// A run or step has come to rest, with a result or a failure.
    void arrived();

private:
    enum class Stride : std::uint8_t { All, One, Rest };
    struct Engine;
    struct Update;

    void advance(Stride stride);
    void take(Update update);
    void takeFailure(const std::exception& error);

    Document& m_document;
    Choices m_inputs;
    State m_state = State::Idle;
    NodeId m_current;
    int m_queuedSteps = 0;
    QString m_status;
    std::unordered_map<ValueId, Result> m_results;
    /// Touched only on the job's thread.
    std::shared_ptr<Engine> m_engine;
    Job m_job;
};

} // namespace graft
