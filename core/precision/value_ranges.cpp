#include "core/precision/value_ranges.h"

#include "core/debug/evaluator.h"
#include "core/tensor/numbers.h"

#include <cmath>

namespace graft {
namespace {

bool needsAllDigits(const Tensor& tensor) {
    const ElementType& half = elementType(dtype::float16);
    bool isRounded = false;
    for (std::size_t i = 0, count = tensor.count(); i < count; ++i) {
        const double number = tensor.numberAt(i);
        if (number != std::trunc(number))
            return false;
        isRounded = isRounded || decodeElement(half, encodeFloat(half, number)) != number;
    }
    return isRounded;
}

void stepThrough(Evaluator& evaluator, const ActivationPtr& at, const Progress& progress) {
    // What later iterations come to shows in the outputs of the loop, and in the verification.
    constexpr std::int64_t maxIterations = 8;
    const std::vector<NodeId>& nodes = evaluator.plans().of(at->graph).nodes;
    for (const auto& [done, id] : std::views::enumerate(nodes)) {
        progress.report(static_cast<double>(done) / static_cast<double>(nodes.size()));
        const Progress inner{progress.stop};
        ActivationPtr inside = evaluator.canEnter(id) ? evaluator.enter(at, id, inner) : nullptr;
        while (inside && inside->iteration.value_or(0) < maxIterations) {
            stepThrough(evaluator, inside, inner);
            inside = evaluator.next(*inside, inner);
        }
        evaluator.pass(*at, id, inner);
    }
}

} // namespace

void ValueRange::add(const Tensor& tensor, double itsMagnitude) {
    constexpr double largestCountOfHalf = 2048;
    wasSeen = true;
    magnitude = std::max(magnitude, itsMagnitude);
    needsAllDigits = needsAllDigits || (itsMagnitude > largestCountOfHalf && graft::needsAllDigits(tensor));
}

ValueRanges measureRanges(TrialRunner& runner, std::span<const ValueData> trials, const Progress& progress) {
    ValueRanges ranges;
    Evaluator evaluator(runner.runtime());
    evaluator.prepacks = false;
    evaluator.onValue = [&ranges](ValueId id, const Held& value) {
        if (value && value->datum.tensor.type == dtype::float32 && value->summary->statistics.hasRange())
            ranges.edit(id).add(value->datum.tensor, value->summary->statistics.magnitude());
    };
    const auto share = [&trials](std::size_t done) {
        return static_cast<double>(done) / static_cast<double>(trials.size());
    };
    for (const auto& [done, inputs] : std::views::enumerate(trials)) {
        evaluator.load(runner.model(), runner.shapes(), inputs, modelOutputs(runner.model()));
        stepThrough(evaluator, evaluator.root(), progress.part(share(done), share(done + 1)));
    }
    return ranges;
}

} // namespace graft
