#include "core/quantize/speed_trial.h"

#include "core/profile/kernel_names.h"
#include "core/profile/runtime_events.h"
#include "core/profile/timing.h"
#include "core/runtime/run_session.h"

namespace graft {
namespace {

/// A fused kernel is named after one of its nodes or values, which may come a few steps after the layer's own.
NodeId layerNodeBehind(const Model& model, const std::string& kernelName, const std::map<NodeId, std::size_t>& layers) {
    constexpr int maxSteps = 5;
    NodeId id;
    if (const std::vector<NodeId> named = nodesNamedIn(kernelName); !named.empty())
        id = named.front();
    else if (const auto values = model.valuesNamed(valueBehindName(kernelName), 1); !values.empty())
        id = model.producer(values.front());
    for (int step = 0; step < maxSteps && id && model.has(id); ++step) {
        if (layers.contains(id))
            return id;
        const Node& node = model.node(id);
        if (node.isOneOf("MatMul Gemm Conv"))
            break;
        const NodeId first = node.input(0) ? model.producer(node.input(0)) : NodeId{};
        id = first || !node.input(1) ? first : model.producer(node.input(1));
    }
    return {};
}

void addKernels(const Model& model, const RuntimeEvents& events, const std::map<NodeId, std::size_t>& layers,
                Speed& speed) {
    std::vector<double> quickest(events.kernels.size(), INFINITY);
    for (const RuntimeEvents::Run& run : events.runs)
        for (const KernelCall& call : run.calls)
            quickest[call.kernel] = std::min(quickest[call.kernel], call.own);
    for (const auto& [kernel, milliseconds] : std::views::zip(events.kernels, quickest)) {
        const std::string& op = kernel.opType;
        if (!op.contains("Conv") && !op.contains("MatMul") && !op.contains("Gemm"))
            continue;
        if (const NodeId id = layerNodeBehind(model, kernel.name, layers))
            speed.kernels[layers.at(id)] = {op, std::isfinite(milliseconds) ? milliseconds : 0};
    }
}

} // namespace

bool isIntegerKernel(std::string_view op) {
    return op.starts_with("QLinear") || op.contains("Integer") || op == "QGemm" || op == "DynamicQuantizeMatMul" ||
           op == "MatMulNBits";
}

bool LayerKernel::isInteger() const {
    return isIntegerKernel(op);
}

Speed measureSpeed(const Model& model, std::span<const Layer> layers, const ValueData& inputs, Runtime& runtime,
                   Shelf& shelf, const Progress& progress) {
    std::map<NodeId, std::size_t> placeOfLayer;
    for (const auto& [place, layer] : std::views::enumerate(layers))
        placeOfLayer[layer.node] = place;
    const RuntimeOptions options{.optimisation = RuntimeOptions::Optimisation::All, .threads = 1};
    StagedRun stages(model, modelOutputs(model), runtime, shelf, options);
    const Repeats timed{.warmUp = 1, .minRuns = 3, .maxRuns = 200, .seconds = stages.hasSeveralStages() ? 0.05 : 0.5};
    constexpr Repeats profiled{.warmUp = 0, .minRuns = 3, .maxRuns = 3};
    Speed speed{.kernels = std::vector<LayerKernel>(layers.size())};
    const auto time = [&](const RuntimeRequest& request) {
        // Other work on the machine only ever adds time, so the quicker runs tell more than the median.
        speed.latencyMs += quantileOf(runtime.time(request, timed, false, {progress.stop}).runsMs, 0.2);
        if (layers.empty())
            return;
        const TimedRuns recorded = runtime.time(request, profiled, true, {progress.stop});
        addKernels(model, readRuntimeEvents(recorded.events), placeOfLayer, speed);
    };
    stages.forEachRequest(inputs, time, progress);
    return speed;
}

} // namespace graft
