#include "core/profile/machine.h"

#include "core/profile/drift.h"
#include "core/tensor/tensor_math.h"

#include <onnx/defs/parser.h>

namespace graft {

namespace {

/// Of the job's square matrix. Kept profiles hold the job's speed, so another job needs another key in their JSON.
constexpr std::int64_t side = 512;
constexpr double referenceFlops = 2.0 * side * side * side;

std::string referenceModel() {
    const std::string text = formatted(R"(<ir_version: 8, opset_import: ["" : 17]>
        job (float[{0}, {0}] x) => (float[{0}, {0}] y) {{ y = MatMul (x, x) }})",
                                       side);
    onnx::ModelProto model;
    if (const auto status = onnx::OnnxParser(text.c_str()).Parse(model); !status.IsOK())
        fail("The reference job is no model: {}", status.ErrorMessage());
    return model.SerializeAsString();
}

template <class Figure>
double medianOver(const std::vector<TimedRound>& rounds, Figure figure) {
    return medianOf({std::from_range, rounds | std::views::transform(figure)});
}

} // namespace

double timeReferenceJob(Runtime& runtime, int threads, bool isBrief, const Progress& progress) {
    constexpr Repeats brief{.warmUp = 2};
    constexpr Repeats usual{.warmUp = 2, .minRuns = 3, .maxRuns = 100, .seconds = 0.06};
    const Datum matrix{.tensor = filledTensor(scalarTensor(dtype::float32, 1), {side, side})};
    RuntimeRequest request;
    request.model.bytes = referenceModel();
    request.model.options.threads = threads;
    request.call = {.feeds = {{"x", matrix}}, .fetch = {"y"}};
    return medianOf(runtime.time(request, isBrief ? brief : usual, false, progress).runsMs);
}

RoundsSummary::RoundsSummary(const std::vector<TimedRound>& rounds)
    : latency(Latency::of({std::from_range, rounds | std::views::transform(&TimedRound::runsMs)})) {
    // A shared machine changes its speed within seconds, so each round is set against its own reference.
    const double modelInJobs =
        medianOver(rounds, [](const TimedRound& round) { return medianOf(round.runsMs) / round.referenceMs; });
    const double usualReferenceMs = latency.median / modelInJobs;
    machine = {.flopsPerSecond = referenceFlops / usualReferenceMs * 1000,
               .waiting = medianOver(rounds, &TimedRound::waiting),
               .profiledWaiting = medianOver(rounds, &TimedRound::profiledWaiting)};
    Rounds atUsualSpeed;
    for (const TimedRound& round : rounds) {
        slowness.push_back(round.referenceMs / usualReferenceMs);
        atUsualSpeed.push_back({medianOf(round.runsMs) / slowness.back()});
    }
    latency.noise = Timing::of(atUsualSpeed).noise;
}

bool RoundsSummary::needsMoreRounds() const {
    constexpr double wantedNoise = 0.035;
    return latency.noise.value_or(0) > wantedNoise * latency.median && !isHarmfulWaiting(machine.waiting);
}

} // namespace graft
