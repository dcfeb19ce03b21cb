#include "core/verify/trial_cases.h"

#include "core/base/text.h"
#include "core/model/type_text.h"
#include "core/samples/generated_inputs.h"
#include "core/tensor/statistics.h"
#include "core/tensor/tensor_math.h"
#include "core/verify/batch_samples.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

constexpr std::size_t maxGivenSets = 4;
constexpr std::int64_t maxDistinctRuns = 7;

/// Throws if a run of the model at its fixed sizes might take all of the machine's memory.
void requireModestValues(const Model& model, const Shapes& shapes) {
    constexpr std::uint64_t maxBytes = std::uint64_t{2} << 30;
    for (const ValueId id : computedValues(model)) {
        if (!shapeOf(shapes.type(id)))
            continue;
        const std::uint64_t bytes =
            byteCount(elementTypeOf(shapes.type(id)), declaredSizes(*shapes.type(id))).value_or(0);
        if (bytes > maxBytes)
            fail("At the new batch \"{}\" takes {}, which is too much for a trial.", model.value(id).name,
                 byteSize(bytes));
    }
}

/// Like `first`, with other data in the inputs that hold the batch. Each sample has a scale of its own, since the mean
/// or the largest of many random numbers is nearly the same in all.
ValueData anotherSample(const TrialRunner& runner, const PortChanges& ports, const ValueData& first, std::uint64_t seed,
                        std::size_t number) {
    const Model& model = runner.model();
    const Inputs made = makeInputs(model, runner.shapes(), {.dims = sizesIn(model, first), .seed = seed + number});
    ValueData inputs;
    for (const ValueId id : requiredInputs(model))
        inputs[id] = first.at(id);
    for (const ValueId id : ports.batchAxes | std::views::keys) {
        Tensor tensor = made.data.at(id).tensor;
        std::size_t clamped = 0;
        if (elementType(tensor.type).kind == ElementType::Kind::Float &&
            !lowerCase(model.value(id).name).contains("mask"))
            tensor = scaleTensor(tensor, 1 - 0.1 * static_cast<double>(number), clamped);
        inputs[id].tensor = std::move(tensor);
    }
    return inputs;
}

TrialCase batchCase(TrialRunner& before, const PortChanges& ports, const ValueData& first, std::int64_t batch,
                    std::uint64_t seed) {
    TrialCase trial{.before = {first}, .inputs = first, .batch = batch};
    const std::int64_t runs = std::min((batch + ports.oldBatch - 1) / ports.oldBatch, maxDistinctRuns);
    while (std::ssize(trial.before) < runs)
        trial.before.push_back(
            before.run(anotherSample(before, ports, first, seed, trial.before.size()), ports.wanted));
    for (const auto& [id, axis] : ports.batchAxes) {
        std::vector<Datum> batches;
        batches.reserve(trial.before.size());
        for (const ValueData& run : trial.before)
            batches.push_back(run.at(id));
        trial.inputs[id] = regrouped(batches, axis, ports.oldBatch, batch);
    }
    return trial;
}

} // namespace

std::optional<TrialCase> withLargeInputs(TrialRunner& before, const PortChanges& ports, const TrialCase& usual) {
    constexpr double factor = 30;
    ValueData inputs;
    bool hasFloats = false;
    for (const ValueId id : requiredInputs(before.model())) {
        Tensor& tensor = (inputs[id] = usual.before.front().at(id)).tensor;
        if (tensor.type != dtype::float32 || ports.frozen.contains(id) ||
            lowerCase(before.model().value(id).name).contains("mask"))
            continue;
        std::size_t clamped = 0;
        tensor = scaleTensor(tensor, factor, clamped);
        hasFloats = true;
    }
    if (!hasFloats || usual.batch > 0)
        return std::nullopt;
    try {
        const ValueData values = before.run(std::move(inputs), ports.wanted);
        const auto overflows = [](const Datum& value) { return statisticsOf(value).nans > 0; };
        if (std::ranges::any_of(values | std::views::values, overflows))
            return std::nullopt;
        return TrialCase{.before = {values}, .inputs = values};
    } catch (const RunError&) {
        return std::nullopt;
    }
}

std::vector<TrialCase> makeTrialCases(TrialRunner& before, const TrialRunner& after, const PortChanges& ports,
                                      TrialInputs inputs) {
    for (const auto& [name, size] : ports.pinned)
        inputs.dims[name] = size;
    std::erase_if(inputs.given, [&](const ValueData& set) {
        const DimValues sizes = sizesIn(before.model(), set);
        const auto isOther = [&sizes](const auto& pin) {
            return sizes.contains(pin.first) && sizes.at(pin.first) != pin.second;
        };
        return std::ranges::any_of(ports.pinned, isOther);
    });
    // Samples are often sorted by their class, so those that are tried come from all over.
    if (inputs.given.size() > maxGivenSets) {
        std::vector<ValueData> spread;
        spread.reserve(maxGivenSets);
        for (std::size_t index = 0; index < maxGivenSets; ++index)
            spread.push_back(inputs.given[index * inputs.given.size() / maxGivenSets]);
        inputs.given = std::move(spread);
    }

    std::vector<TrialCase> cases;
    findTrials(before.model(), before.shapes(), inputs, [&](ValueData data) {
        for (const auto& [id, datum] : ports.frozen)
            data[id] = datum;
        ValueData values = before.run(std::move(data), ports.wanted);
        cases.push_back({.before = {values}, .inputs = values});
        return values;
    });
    if (ports.batchAxes.empty())
        return cases;

    requireModestValues(after.model(), after.shapes());
    const ValueData first = cases.back().inputs;
    // A named batch is also tried at the size that it had.
    cases.resize(ports.newBatch > 0 ? 0 : 1);
    const std::int64_t batch = ports.newBatch > 0 ? ports.newBatch : unusedSize(before.model(), before.shapes());
    cases.push_back(batchCase(before, ports, first, batch, inputs.seed));
    return cases;
}

} // namespace graft
