#include "core/quantize/harm_ranking.h"

#include "core/answers/answer_choice.h"
#include "core/quantize/output_errors.h"

namespace graft {
namespace {

struct LayerGroup {
    std::span<const std::size_t> layers;
    double harm = 0;
};

class HarmMeter {
public:
    HarmMeter(const HarmTask& task, Runtime& runtime, Shelf& shelf, const Progress& progress)
        : m_task(task), m_runtime(runtime), m_shelf(shelf), m_progress(progress) {
        run({}, [this](std::size_t, std::vector<Datum> outputs) { m_expected.push_back(std::move(outputs)); });
    }

    std::size_t trials() const { return m_trials; }

    LayerGroup measure(std::span<const std::size_t> layers) {
        m_progress.report(static_cast<double>(m_trials++) / static_cast<double>(m_task.maxTrials + 1));
        std::vector<OutputError> errors(m_expected.front().size());
        double harm = 0;
        run(layers, [&](std::size_t sample, const std::vector<Datum>& outputs) {
            const std::vector<Datum>& expected = m_expected[sample];
            if (const std::optional<std::size_t> place = m_task.logitsPlace) {
                harm += divergenceOfRows(expected[*place].tensor, outputs[*place].tensor);
                return;
            }
            for (std::size_t place = 0; place < outputs.size(); ++place)
                errors[place].add(expected[place], outputs[place]);
        });
        for (const OutputError& error : errors)
            harm += error.value() * error.value();
        constexpr double ruinous = 1e12;
        return {layers, std::isfinite(harm) ? std::max(harm, 0.0) : ruinous};
    }

private:
    /// Optimizing a model would take longer than these few runs.
    void run(std::span<const std::size_t> layers, const std::function<void(std::size_t, std::vector<Datum>)>& take) {
        const Model model = m_task.modelWith(layers);
        const std::vector<ValueId> outputs = answerOutputs(model);
        const auto onValues = [&](std::size_t sample, const ValueData& values) {
            std::vector<Datum> inOrder;
            inOrder.reserve(outputs.size());
            for (const ValueId id : outputs)
                inOrder.push_back(values.at(id));
            take(sample, std::move(inOrder));
        };
        StagedRun(model, outputs, m_runtime, m_shelf, {}).run(m_task.samples, onValues, {m_progress.stop});
    }

    const HarmTask& m_task;
    Runtime& m_runtime;
    Shelf& m_shelf;
    const Progress& m_progress;
    std::vector<std::vector<Datum>> m_expected;
    std::size_t m_trials = 0;
};

std::vector<LayerGroup> measureGroups(const HarmTask& task, HarmMeter& meter) {
    const std::span<const std::size_t> layers = task.layers;
    const std::size_t count = layers.size() <= task.maxTrials ? layers.size() : task.maxTrials / 3;
    std::vector<LayerGroup> groups;
    for (std::size_t group = 0; group < count; ++group) {
        const std::size_t first = layers.size() * group / count;
        groups.push_back(meter.measure(layers.subspan(first, layers.size() * (group + 1) / count - first)));
    }
    const auto harmIfSplittable = [](const LayerGroup& group) { return group.layers.size() > 1 ? group.harm : -1; };
    while (meter.trials() + 2 <= task.maxTrials) {
        LayerGroup& worst = *std::ranges::max_element(groups, {}, harmIfSplittable);
        const std::span<const std::size_t> whole = worst.layers;
        if (whole.size() == 1)
            break;
        worst = meter.measure(whole.first(whole.size() / 2));
        groups.push_back(meter.measure(whole.subspan(whole.size() / 2)));
    }
    return groups;
}

} // namespace

std::vector<double> measureHarm(const HarmTask& task, Runtime& runtime, Shelf& shelf, const Progress& progress) {
    std::vector<double> harms(task.guesses.size());
    for (const std::size_t layer : task.layers)
        harms[layer] = task.guesses[layer];
    if (task.maxTrials == 0 || task.layers.empty())
        return harms;
    HarmMeter meter(task, runtime, shelf, progress);
    for (const LayerGroup& group : measureGroups(task, meter)) {
        constexpr double leastGuess = 1e-12;
        double guessed = 0;
        for (const std::size_t layer : group.layers)
            guessed += task.guesses[layer] + leastGuess;
        for (const std::size_t layer : group.layers)
            harms[layer] = group.harm * (task.guesses[layer] + leastGuess) / guessed;
    }
    return harms;
}

} // namespace graft
