#pragma once

#include "core/base/own_thread.h"
#include "core/evaluation/sample_outcome.h"

namespace graft {

/// A model that is to be evaluated.
struct EvaluatedModel {
    /// For messages.
    std::string path;
    Model model;
    Shapes shapes;
    Shared<Companions> companions;
};

/// What all models made of one sample.
struct SampleRun {
    /// For each row of its batch, an outcome for each model. Empty if it could not be read, or a kernel refused it.
    std::vector<std::vector<SampleOutcome>> rows;
    /// Why that was.
    std::string failure;
    /// The first model saw only its start.
    bool isCut = false;
};

/// Reads samples and runs all models on them, in a runtime and on a thread of its own.
class SampleRunner {
public:
    /// `models` must outlive it.
    SampleRunner(std::span<const EvaluatedModel> models, RuntimeFactory runtimes, RuntimeOptions options);
    ~SampleRunner();
    SampleRunner(const SampleRunner&) = delete;
    SampleRunner& operator=(const SampleRunner&) = delete;

    /// The future throws for a fault that is not the sample's, which no other sample would escape.
    std::future<SampleRun> start(InputSpec sample, const Progress& progress);

private:
    SampleRun run(InputSpec sample, const Progress& progress);

    std::span<const EvaluatedModel> m_models;
    RuntimeFactory m_runtimes;
    RuntimeOptions m_options;
    std::unique_ptr<Runtime> m_runtime;
    std::vector<std::unique_ptr<Answerer>> m_answerers;
    OwnThread m_thread;
};

/// One model keeps all cores busy for only part of its run, so two runners with half of them each are faster. That
/// holds the models twice, so it is done only for small ones on the CPU, and if the user has not set the threads.
std::vector<std::unique_ptr<SampleRunner>> makeSampleRunners(std::span<const EvaluatedModel> models,
                                                             std::size_t sampleCount, const RuntimeFactory& runtimes,
                                                             RuntimeOptions options);

} // namespace graft
