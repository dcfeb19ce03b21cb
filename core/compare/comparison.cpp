#include "core/compare/comparison.h"

#include "core/base/text.h"
#include "core/compare/lockstep.h"
#include "core/model/naming.h"
#include "core/runtime/engine_swap.h"
#include "core/samples/sample_stream.h"
#include "core/samples/size_search.h"

namespace graft {

void ComparedValue::add(const Discrepancy& found) {
    worst.takeWorst(found);
    m_sums.error += found.error;
    m_sums.cosine += found.cosine;
    ++m_count;
    if (found.error > 0) {
        m_sums.sqnr += found.sqnr;
        ++m_unequal;
    }
}

Discrepancy ComparedValue::mean() const {
    const auto count = static_cast<double>(m_count);
    return {m_sums.error / count, m_sums.cosine / count,
            m_unequal == 0 ? INFINITY : m_sums.sqnr / static_cast<double>(m_unequal)};
}

std::string sqnrText(double sqnr) {
    if (std::isfinite(sqnr))
        return formatted("{:.1f} dB", sqnr);
    return sqnr > 0 ? "equal" : "none";
}

namespace {

/// Of values that agree. Their scales differ by far, so a bare error would say nothing.
std::string largestErrorText(std::span<const ComparedValue> values) {
    double largest = 0;
    for (const ComparedValue& each : values)
        if (each.worst.error > 0)
            largest = std::max(largest, each.worst.shareOfTolerance);
    if (largest == 0)
        return "all are equal";
    return formatted("the largest error is {} % of the tolerance",
                     largest < 0.01 ? "under 1" : formatted("{:.0f}", 100 * largest));
}

} // namespace

std::vector<std::string> Comparison::findings(const Model& first) const {
    const auto place = [&first](const ComparedValue& each) {
        const GraphId graph = first.node(each.node).graph;
        return formatted("\"{}\", from {}{}", first.value(each.value).name, describe(first, each.node),
                         graph == first.main() ? "" : " in " + graphPath(first, graph));
    };
    const auto figures = [](const Discrepancy& found) {
        if (found.mismatch.empty() && found.otherIndices > 0)
            return formatted("{} of {} that differ", found.otherIndices, counted(found.compared, "element"));
        return found.mismatch.empty()
                   ? formatted("an error of up to {} (SQNR {})", briefNumber(found.error), sqnrText(found.sqnr))
                   : found.mismatch;
    };
    if (isAgainstModules && !firstDivergence)
        return {formatted("The export agrees with {}: {}.{}", counted(values.size(), "recorded tensor"),
                          largestErrorText(values),
                          unmatched > 0 ? formatted(" It has no value for {} more.", unmatched) : "")};
    const std::string overSets = sets > 1 ? " over " + counted(sets, "set") + " of inputs" : "";
    if (!firstDivergence) {
        std::vector<std::string> sentences{formatted("The models agree in {}{}: {}.", counted(values.size(), "value"),
                                                     overSets, largestErrorText(values))};
        sentences.append_range(remarks);
        return sentences;
    }
    const ComparedValue& diverging = values[*firstDivergence];
    std::vector<std::string> sentences{
        formatted("The first divergence is in {}: {}.", place(diverging), figures(diverging.worst))};
    if (isAgainstModules)
        sentences.front() =
            formatted("The export first parts from its source at the module \"{}\". That is {}, with {}.",
                      diverging.counterpart, place(diverging), figures(diverging.worst));
    if (iteration)
        sentences.push_back(formatted("It starts in iteration {}.", *iteration));
    if (insideCall)
        sentences.push_back(formatted("Inside the call it starts in {}.", place(values[*insideCall])));
    const auto ownSqnr = [](const ComparedValue& each) { return each.own ? each.own->sqnr : INFINITY; };
    const auto earlier = std::span(values).first(*firstDivergence + 1);
    if (diverging.own && !diverging.own->isBeyondTolerance)
        sentences.push_back(formatted("It inherited most of that. Up to there, the largest own error is in {}.",
                                      place(*std::ranges::min_element(earlier, {}, ownSqnr))));
    else if (!diverging.insertedBefore.empty())
        sentences.push_back(formatted("The other model has {} just before it.", diverging.insertedBefore));
    else if (diverging.own)
        sentences.emplace_back("The error is the node's own: it remains when both get the same inputs.");

    const ComparedValue* worst = nullptr;
    for (const ComparedValue& each : values)
        if (each.isOutput && each.worst.isBeyondTolerance && (!worst || each.worst.sqnr < worst->worst.sqnr))
            worst = &each;
    if (worst)
        sentences.push_back(
            formatted("The output \"{}\" has {}{}{}.", first.value(worst->value).name, figures(worst->worst), overSets,
                      worst->topOne.rows == 0 ? ""
                                              : formatted(", and the same top-1 in {} of {}", worst->topOne.agreeing,
                                                          counted(worst->topOne.rows, "row"))));
    else if (std::ranges::any_of(values, &ComparedValue::isOutput))
        sentences.emplace_back("The outputs still agree.");
    sentences.append_range(remarks);
    return sentences;
}

Comparison compareModels(const Model& first, const Model& second, const CompareOptions& options, Runtime& runtime,
                         const Progress& progress, bool isSecondReference) {
    return atRunnableSizes(first, options.inputs, runtime, progress, [&](const InputSpec& inputs) {
        CompareOptions sized = options;
        sized.inputs = inputs;
        return Lockstep(first, second, runtime, sized, {.isSecondReference = isSecondReference}, progress)
            .run(progress);
    });
}

Comparison compareWithEngine(const Model& model, const CompareOptions& options, Runtime& runtime,
                             const Progress& progress) {
    const Shapes shapes(model, {}, {progress.stop});
    if (!runsAnyNode(options.runtime.engine, model, shapes))
        fail("{} has a kernel for none of these nodes, so there is nothing to compare. It takes Conv, MatMul, Gemm, "
             "pooling, Softmax and LayerNormalization in float32.",
             options.runtime.engine.title());
    return compareModels(model, model, options, runtime, progress);
}

namespace {

Comparison compareWithOptimisedAt(const Model& model, const CompareOptions& options, Runtime& runtime,
                                  const Progress& progress) {
    using enum RuntimeOptions::Optimisation;
    RuntimeOptions optimising = options.runtime.on({});
    if (optimising.optimisation == Off)
        optimising.optimisation = All;
    const Shapes shapes(model, {}, {progress.stop});
    const Model optimised = RunSession(model, shapes, runtime,
                                       makeInputs(model, shapes, firstSample(options.inputs)).data, modelOutputs(model))
                                .optimised(optimising, {progress.stop});
    Comparison comparison = Lockstep(model, optimised, runtime, options, {.isOptimised = true}, progress).run(progress);
    if (optimising.optimisation == All && comparison.unmatched > 4 * comparison.values.size())
        comparison.warnings.push_back(
            formatted("Only {} of {} are left in the optimized model. The level \"extended\" keeps more.",
                      comparison.values.size(), counted(comparison.values.size() + comparison.unmatched, "value")));
    return comparison;
}

} // namespace

Comparison compareWithOptimised(const Model& model, const CompareOptions& options, Runtime& runtime,
                                const Progress& progress) {
    return atRunnableSizes(model, options.inputs, runtime, progress, [&](const InputSpec& inputs) {
        CompareOptions sized = options;
        sized.inputs = inputs;
        return compareWithOptimisedAt(model, sized, runtime, progress);
    });
}

} // namespace graft
