#include "core/evaluation/sample_runner.h"

#include "core/base/platform/process.h"
#include "core/base/text.h"
#include "core/infer/summary.h"

namespace graft {

SampleRunner::SampleRunner(std::span<const EvaluatedModel> models, RuntimeFactory runtimes, RuntimeOptions options)
    : m_models(models), m_runtimes(std::move(runtimes)), m_options(std::move(options)) {}

SampleRunner::~SampleRunner() {
    m_thread.start([this] {
        m_answerers.clear();
        m_runtime.reset();
    });
}

std::future<SampleRun> SampleRunner::start(InputSpec sample, const Progress& progress) {
    return m_thread.start([this, sample = std::move(sample), progress] { return run(sample, progress); });
}

SampleRun SampleRunner::run(InputSpec sample, const Progress& progress) {
    progress.check();
    if (!m_runtime)
        m_runtime = m_runtimes();
    for (const EvaluatedModel& each : m_models.subspan(m_answerers.size()))
        m_answerers.push_back(std::make_unique<Answerer>(each.model, each.shapes, *m_runtime, m_options));

    SampleRun result;
    for (const auto& [each, answerer] : std::views::zip(m_models, m_answerers)) {
        sample.foundCompanions = each.companions;
        PreparedSample prepared;
        try {
            prepared = answerer->prepare(sample);
        } catch (const CompanionError&) {
            throw;
        } catch (const Error& error) {
            return {.failure = error.what()};
        }
        const Inputs& inputs = prepared.inputs;
        if (!inputs.generated.empty())
            fail("The samples give nothing for the input \"{}\" of {}, and figures on made-up data would mean nothing.",
                 each.model.value(inputs.generated.front()).name, each.path);
        if (result.rows.empty())
            result.isCut = (inputs.text && inputs.text->isCut) || (inputs.sound && inputs.sound->parts > 1);
        std::vector<SampleOutcome> outcomes;
        try {
            outcomes = SampleOutcome::ofRows(*answerer, prepared, progress);
        } catch (const RunError& error) {
            const std::string message = formatted("{}: {}", each.path, error.what());
            if (!error.inKernel())
                throw Error(message);
            return {.failure = message};
        }
        if (!result.rows.empty() && outcomes.size() != result.rows.size())
            fail("The models cannot be compared, since {} gives {} for a sample and {} gives {}.",
                 m_models.front().path, counted(result.rows.size(), "answer"), each.path, outcomes.size());
        result.rows.resize(outcomes.size());
        for (auto&& [row, outcome] : std::views::zip(result.rows, outcomes))
            row.push_back(std::move(outcome));
    }
    return result;
}

std::vector<std::unique_ptr<SampleRunner>> makeSampleRunners(std::span<const EvaluatedModel> models,
                                                             std::size_t sampleCount, const RuntimeFactory& runtimes,
                                                             RuntimeOptions options) {
    constexpr std::uint64_t largestHeldTwice = 1'000'000'000;
    constexpr std::size_t fewestShared = 16;
    std::uint64_t weightBytes = 0;
    for (const EvaluatedModel& each : models)
        weightBytes += summarise(each.model).weightBytes;
    const bool isShared = weightBytes < largestHeldTwice && sampleCount >= fewestShared && options.threads == 0 &&
                          !options.usesProvider() && physicalCoreCount() > 1;
    if (isShared)
        options.threads = physicalCoreCount() / 2;
    std::vector<std::unique_ptr<SampleRunner>> runners(isShared ? 2 : 1);
    for (std::unique_ptr<SampleRunner>& runner : runners)
        runner = std::make_unique<SampleRunner>(models, runtimes, options);
    return runners;
}

} // namespace graft
