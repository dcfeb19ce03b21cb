#include "core/quantize/staged_run.h"

#include "core/infer/summary.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/runtime/run_session.h"

#include <QScopeGuard>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

std::uint64_t weightBytesOf(const Model& model, NodeId id) {
    std::uint64_t bytes = 0;
    for (const ValueId input : dependencies(model, id))
        if (const onnx::TensorProto* stored = storedTensor(model, input))
            bytes += byteCount(stored->data_type(), dimsOf(*stored)).value_or(0);
    return bytes;
}

std::vector<ShelvedValues> firstStates(std::span<const ShelvedSample> samples) {
    return {std::from_range, samples | std::views::transform(&ShelvedSample::data)};
}

} // namespace

StagedRun::StagedRun(const Model& model, std::span<const ValueId> wanted, Runtime& runtime, Shelf& shelf,
                     RuntimeOptions options)
    : m_model(model),
      m_runtime(runtime),
      m_shelf(shelf),
      m_options(std::move(options)),
      m_copier(model, Shapes(model), runtime.scratch()),
      m_wanted(std::from_range, wanted) {
    cutIntoStages(wanted);
}

void StagedRun::cutIntoStages(std::span<const ValueId> wanted) {
    // The runtime holds a weight twice while it rearranges it for its kernels.
    constexpr std::uint64_t largestWhole = 800'000'000;
    constexpr std::uint64_t stageBytes = 300'000'000;
    const bool isCut = summarise(m_model).weightBytes > largestWhole;
    m_stages.emplace_back();
    std::uint64_t bytes = 0;
    for (const NodeId id : neededNodes(m_model, {wanted.begin(), wanted.end()})) {
        const std::uint64_t own = weightBytesOf(m_model, id);
        if (isCut && bytes > 0 && own > 0 && bytes + own > stageBytes) {
            m_stages.emplace_back();
            bytes = 0;
        }
        bytes += own;
        m_stages.back().nodes.push_back(id);
        for (const ValueId input : dependencies(m_model, id))
            m_lastReader[input] = m_stages.size() - 1;
    }
    for (std::size_t index = 0; index < m_stages.size(); ++index)
        for (const NodeId id : m_stages[index].nodes)
            for (const ValueId output : m_model.node(id).outputs)
                if (output && (m_wanted.contains(output) || m_lastReader[output] > index))
                    m_stages[index].results.push_back(output);
}

ValueData StagedRun::runRequest(const Stage& stage, ModelHandle handle, RunCall call, const ValueData& given,
                                const Progress& progress) {
    for (auto& [name, datum] : call.feeds)
        datum = given.at(findVisible(m_model, m_model.main(), name));
    ValueData made;
    std::vector<Datum> results = m_runtime.run(handle, call, progress);
    for (auto&& [id, datum] : std::views::zip(stage.results, results))
        made[id] = std::move(datum);
    return made;
}

void StagedRun::runStage(std::size_t index, std::span<const ShelvedValues> states, const OnStage& onStage,
                         const Progress& progress) {
    const Stage& stage = m_stages[index];
    if (stage.results.empty()) {
        for (std::size_t sample = 0; sample < states.size(); ++sample)
            onStage(sample, states[sample].load(), {});
        return;
    }
    try {
        const RuntimeRequest request = m_copier.request(stage.nodes, states.front().load(), stage.results, m_options);
        const ModelHandle handle = m_runtime.load(request.model, {progress.stop});
        const QScopeGuard unload([&] { m_runtime.unload(handle); });
        m_copier.requireWeightsUnchanged();
        for (std::size_t sample = 0; sample < states.size(); ++sample) {
            progress.report(static_cast<double>(sample) / static_cast<double>(states.size()));
            const ValueData given = states[sample].load();
            onStage(sample, given, runRequest(stage, handle, request.call, given, {progress.stop}));
        }
    } catch (const RuntimeFailure& error) {
        rethrowTranslated(m_copier, error);
    }
}

void StagedRun::carryOn(std::size_t index, ShelvedValues& state, const ValueData& given, ValueData made,
                        bool keepsWanted) {
    const auto isDone = [&](ValueId id) {
        return m_lastReader[id] <= index && !(keepsWanted && m_wanted.contains(id));
    };
    std::erase_if(made, [&isDone](const auto& entry) { return isDone(entry.first); });
    m_shelf.put(state, made);
    for (const ValueId id : given | std::views::keys)
        if (isDone(id))
            state.erase(id);
}

void StagedRun::run(std::span<const ShelvedSample> samples, const OnValues& onValues, const Progress& progress) {
    std::vector<ShelvedValues> states = firstStates(samples);
    const auto count = static_cast<double>(m_stages.size());
    for (std::size_t index = 0; index < m_stages.size(); ++index) {
        const auto onStage = [&](std::size_t sample, const ValueData& given, ValueData made) {
            if (index + 1 < m_stages.size())
                return carryOn(index, states[sample], given, std::move(made), true);
            for (const auto& [id, datum] : given)
                if (m_wanted.contains(id))
                    made[id] = datum;
            onValues(sample, made);
        };
        runStage(index, states, onStage, progress.part(index / count, (index + 1) / count));
    }
}

void StagedRun::watch(std::span<const ShelvedSample> samples, const OnValues& onValues,
                      const std::function<void(const Progress&)>& afterStage, const Progress& progress) {
    constexpr double shareOfRunning = 0.7;
    std::vector<ShelvedValues> states = firstStates(samples);
    const auto count = static_cast<double>(m_stages.size());
    for (std::size_t index = 0; index < m_stages.size(); ++index) {
        const auto onStage = [&](std::size_t sample, const ValueData& given, const ValueData& made) {
            ValueData seen = made;
            if (index == 0)
                seen.insert_range(given);
            std::erase_if(seen, [this](const auto& entry) { return !m_wanted.contains(entry.first); });
            onValues(sample, seen);
            carryOn(index, states[sample], given, made, false);
        };
        const Progress part = progress.part(index / count, (index + 1) / count);
        runStage(index, states, onStage, part.part(0, shareOfRunning));
        afterStage(part.part(shareOfRunning, 1));
    }
}

void StagedRun::forEachRequest(ValueData inputs, const std::function<void(const RuntimeRequest&)>& visit,
                               const Progress& progress) {
    try {
        for (const Stage& stage : m_stages) {
            const RuntimeRequest request = m_copier.request(stage.nodes, inputs, stage.results, m_options);
            visit(request);
            if (&stage == &m_stages.back())
                break;
            const std::vector<Datum> results = m_runtime.runOnce(request, {progress.stop});
            for (const auto& [id, datum] : std::views::zip(stage.results, results))
                inputs[id] = datum;
        }
    } catch (const RuntimeFailure& error) {
        rethrowTranslated(m_copier, error);
    }
}

} // namespace graft
