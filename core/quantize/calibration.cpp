#include "core/quantize/calibration.h"

#include "core/quantize/integer_regions.h"
#include "core/quantize/layer_inputs.h"
#include "core/quantize/side_by_side.h"

namespace graft {
namespace {

/// Layers that read the same rows, or that share a weight, and so have their moments in common.
struct Watch {
    /// One for each input that is to be sampled.
    std::vector<std::size_t> sources;
    std::vector<std::size_t> layers;
    std::optional<InputMoments> moments;
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the result must be repeatable.
    std::mt19937_64 random{std::mt19937_64::default_seed};
    double rowCount = 0;
    bool isDone = false;
};

class Calibrator {
public:
    explicit Calibrator(const CalibrationTask& task) : m_task(task), m_source(task.model) {
        m_result.weights.resize(task.layers.size());
        m_result.weightsIfSpared.resize(task.layers.size());
        m_result.work.resize(task.layers.size());
        const IntegerRegions regions(m_source, Shapes(m_source), task.layers, task.forms, task.options);
        for (const ValueId id : regions.values(m_source))
            m_histograms[id] = {};
        planWatches();
    }

    Calibration run(const Progress& progress) {
        std::vector<ValueId> wanted(std::from_range, m_histograms | std::views::keys);
        for (const Watch& watch : m_watches)
            for (const std::size_t source : watch.sources)
                wanted.push_back(m_task.layers[source].input);
        if (wanted.empty()) {
            roundWhatIsReady(progress);
            return std::move(m_result);
        }
        StagedRun(m_source, wanted, m_task.runtime, m_task.shelf, RuntimeOptions::optimised(true))
            .watch(
                m_task.samples, [&](std::size_t, const ValueData& values) { observe(values, {progress.stop}); },
                [this](const Progress& part) { roundWhatIsReady(part); }, progress);
        return std::move(m_result);
    }

private:
    bool isFourBits() const { return m_task.options.width == Width::Int4; }

    bool needsMoments(Form form) const {
        return !m_task.samples.empty() &&
               (form == Form::Static || form == Form::Dynamic || form == Form::FourBitBlocks);
    }

    void planWatches() {
        using WeightKey = decltype(Layer().weightKey());
        std::map<WeightKey, std::vector<std::size_t>> usersOfWeight;
        for (std::size_t index = 0; index < m_task.layers.size(); ++index)
            if (m_task.forms[index] != Form::Float)
                usersOfWeight[m_task.layers[index].weightKey()].push_back(index);
        std::map<ValueId, std::size_t> watchOfInput;
        for (const std::vector<std::size_t>& users : usersOfWeight | std::views::values) {
            const Layer& layer = m_task.layers[users.front()];
            if (layer.isInBody || !needsMoments(m_task.forms[users.front()])) {
                m_watches.push_back({.layers = users});
                continue;
            }
            if (layer.kind == Layer::Kind::Product && users.size() == 1) {
                const auto [place, isNew] = watchOfInput.try_emplace(layer.input, m_watches.size());
                if (!isNew) {
                    m_watches[place->second].layers.push_back(users.front());
                    continue;
                }
            }
            m_watches.push_back({.sources = users, .layers = users});
        }
    }

    void observe(const ValueData& values, const Progress& progress) {
        std::vector<std::function<void()>> tasks;
        for (const auto& [id, datum] : values) {
            m_seen.insert(id);
            if (!m_histograms.contains(id))
                continue;
            tasks.emplace_back([&histogram = m_histograms.at(id), &datum] {
                std::vector<float> spare;
                histogram.add(viewAsFloats(datum.tensor, spare));
            });
        }
        for (Watch& watch : m_watches)
            if (!watch.isDone)
                tasks.emplace_back([this, &watch, &values] { addRows(watch, values); });
        forEachSideBySide(tasks.size(), [&tasks](std::size_t index) { tasks[index](); }, progress);
    }

    void addRows(Watch& watch, const ValueData& values) const {
        // Four bits have more error to make up for, so they get wider bands and the rows to fill them.
        const std::size_t bandWidth = isFourBits() ? 1536 : 576;
        const std::size_t wantedRows = isFourBits() ? 32'768 : 6144;
        for (const std::size_t source : watch.sources) {
            const Layer& layer = m_task.layers[source];
            const auto input = values.find(layer.input);
            if (input == values.end())
                continue;
            if (!watch.moments)
                watch.moments.emplace(layer.columns * layer.groups, layer.groups, bandWidth);
            LayerInputs inputs = sampleLayerInputs(m_source, layer, input->second.tensor,
                                                   wantedRows / m_task.samples.size(), watch.random);
            watch.rowCount += static_cast<double>(inputs.count) / static_cast<double>(watch.sources.size());
            watch.moments->addRows(std::move(inputs.rows));
        }
    }

    void roundWhatIsReady(const Progress& progress) {
        for (const auto& [id, histogram] : m_histograms)
            if (m_seen.contains(id) && !m_result.grids.contains(id))
                m_result.grids[id] = histogram.bestGrid(m_task.options.dialect == Dialect::TensorRt);
        const auto isSeen = [this](std::size_t source) { return m_seen.contains(m_task.layers[source].input); };
        std::vector<std::pair<Watch*, std::size_t>> ready;
        for (Watch& watch : m_watches) {
            if (watch.isDone || !std::ranges::all_of(watch.sources, isSeen))
                continue;
            watch.isDone = true;
            for (const std::size_t index : watch.layers)
                if (index == firstUserOfWeight(watch, index))
                    ready.emplace_back(&watch, index);
        }
        forEachSideBySide(
            ready.size(),
            [&](std::size_t task) { roundLayer(*ready[task].first, ready[task].second, {progress.stop}); }, progress);
        for (Watch* watch : ready | std::views::keys) {
            watch->moments.reset();
            for (const std::size_t index : watch->layers) {
                m_result.weights[index] = m_result.weights[firstUserOfWeight(*watch, index)];
                m_result.weightsIfSpared[index] = m_result.weightsIfSpared[firstUserOfWeight(*watch, index)];
                m_result.work[index] = watch->rowCount * static_cast<double>(m_task.layers[index].weightCount());
            }
        }
    }

    std::size_t firstUserOfWeight(const Watch& watch, std::size_t index) const {
        const auto keyOf = [this](std::size_t other) { return m_task.layers[other].weightKey(); };
        return *std::ranges::find(watch.layers, keyOf(index), keyOf);
    }

    void roundLayer(const Watch& watch, std::size_t index, const Progress& progress) {
        const Layer& layer = m_task.layers[index];
        const Form form = m_task.forms[index];
        RoundingHints hints{.moments = watch.moments ? &*watch.moments : nullptr};
        if (form == Form::Static) {
            hints.inputScale = m_result.grids.at(layer.input).scale;
            hints.hasOneScale = m_task.options.dialect == Dialect::Qnn && layer.kind == Layer::Kind::Product;
        }
        m_result.weights[index] = roundAndStore(layer, form, hints, progress);
        if (form == Form::Static && m_task.options.dialect == Dialect::Cpu)
            m_result.weightsIfSpared[index] = roundAndStore(layer, Form::WeightOnly, hints, progress);
    }

    Shared<StoredWeight> roundAndStore(const Layer& layer, Form form, const RoundingHints& hints,
                                       const Progress& progress) {
        const RoundedWeight rounded = roundWeight(m_source, layer, form, hints, progress);
        const std::scoped_lock lock(m_storing);
        return share(storeWeight(m_task.model, layer, form, rounded));
    }

    const CalibrationTask& m_task;
    /// A copy that no thread changes.
    const Model m_source;
    std::map<ValueId, ValueHistogram> m_histograms;
    std::vector<Watch> m_watches;
    std::set<ValueId> m_seen;
    std::mutex m_storing;
    Calibration m_result;
};

} // namespace

Calibration calibrate(const CalibrationTask& task, const Progress& progress) {
    return Calibrator(task).run(progress);
}

} // namespace graft
