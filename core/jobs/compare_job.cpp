#include "core/jobs/compare_job.h"

#include "core/compare/reference_comparison.h"
#include "core/model/naming.h"
#include "core/runtime/provider_names.h"

namespace graft {
namespace {

/// JSON has no infinity.
QJsonValue finite(double number) {
    return std::isfinite(number) ? QJsonValue(number) : QJsonValue();
}

QJsonObject figuresJson(const Discrepancy& found) {
    return {{"max_error", finite(found.error)}, {"cosine", finite(found.cosine)}, {"sqnr_db", finite(found.sqnr)}};
}

QJsonValue agreementJson(const Agreement& agreement) {
    return finite(static_cast<double>(agreement.agreeing) / static_cast<double>(agreement.rows));
}

QJsonObject placeJson(const Model& model, const ComparedValue& each) {
    QJsonObject object{{"node", json(nodeReference(model, each.node))}, {"value", json(model.value(each.value).name)}};
    if (const GraphId graph = model.node(each.node).graph; graph != model.main())
        object["graph"] = json(graphPath(model, graph));
    return object;
}

Comparison compareAcrossSides(const CompareRequest& request, const Model& tested, Runtime& runtime,
                              const Progress& progress) {
    const RuntimeOptions& options = request.options.runtime;
    const std::unique_ptr<Runtime> reference = request.reference.runtimeBeside(runtime, options);
    const RuntimeOptions referenceOptions = request.reference.optionsBeside(options);
    if (request.rival == CompareRequest::Rival::Provider && reference->install() == runtime.install() &&
        isSameProvider(referenceOptions.provider, options.provider) &&
        referenceOptions.providerOptions == options.providerOptions)
        fail("Both sides would run on the same runtime and provider. Choose another for one of them.");
    return compareSides({request.model, *reference, referenceOptions}, {tested, runtime, options}, request.options,
                        progress);
}

Comparison compareWithRival(const CompareRequest& request, Runtime& runtime, const Progress& progress) {
    switch (request.rival) {
    case CompareRequest::Rival::Optimised:
        return compareWithOptimised(request.model, request.options, runtime, progress);
    case CompareRequest::Rival::Unquantised:
        return compareWithUnquantised(request.model, request.options, runtime, progress);
    case CompareRequest::Rival::Engine:
        return compareWithEngine(request.model, request.options, runtime, progress);
    case CompareRequest::Rival::Provider:
        return compareAcrossSides(request, request.model, runtime, progress);
    case CompareRequest::Rival::Recording:
        return compareWithReference(request.model, request.recording, request.options, runtime, progress);
    case CompareRequest::Rival::OtherModel:
        break;
    }
    if (request.reference.isGiven())
        return compareAcrossSides(request, request.other, runtime, progress);
    return compareModels(request.model, request.other, request.options, runtime, progress, request.otherIsReference);
}

} // namespace

CompareResult runJob(const CompareRequest& request, const JobContext& context) {
    CompareResult result{request.model,
                         compareWithRival(request, *context.runtimes(), context.startStage("Comparing"))};
    result.failedGates = request.gates.failuresIn(result.comparison, request.model);
    return result;
}

QJsonObject CompareResult::toJson() const {
    QJsonArray values;
    for (const ComparedValue& each : comparison.values) {
        QJsonObject object = placeJson(model, each);
        for (const auto& [key, figure] : figuresJson(each.worst).asKeyValueRange())
            object[key.toString()] = figure;
        object["counterpart"] = json(each.counterpart);
        object["is_output"] = each.isOutput;
        object["diverges"] = each.worst.isBeyondTolerance;
        object["mean"] = figuresJson(each.mean());
        const auto& own = each.own;
        object["own"] = own ? QJsonValue(figuresJson(*own)) : QJsonValue();
        if (!each.worst.mismatch.empty())
            object["mismatch"] = json(each.worst.mismatch);
        if (each.topOne.rows > 0)
            object["top1_agreement"] = agreementJson(each.topOne);
        values.append(object);
    }
    QJsonArray pairs;
    for (const PairEffect& effect : comparison.pairs) {
        QJsonObject object = figuresJson(effect.onOutputs);
        object["node"] = json(nodeReference(model, effect.quantise));
        object["value"] = json(model.value(model.node(effect.quantise).input(0)).name);
        object["top1_agreement"] = agreementJson(effect.topOne);
        pairs.append(object);
    }
    QJsonObject first =
        comparison.firstDivergence ? placeJson(model, comparison.values[*comparison.firstDivergence]) : QJsonObject();
    if (comparison.firstDivergence && comparison.isAgainstModules)
        first["module"] = json(comparison.values[*comparison.firstDivergence].counterpart);
    if (comparison.iteration)
        first["iteration"] = static_cast<qint64>(*comparison.iteration);
    if (!comparison.suspects.empty())
        first["nodes"] = jsonList(comparison.suspects |
                                  std::views::transform([this](NodeId id) { return nodeReference(model, id); }));
    if (comparison.partition)
        first["partition"] = static_cast<qint64>(*comparison.partition) + 1;
    if (comparison.insideCall)
        first["inside"] = placeJson(model, comparison.values[*comparison.insideCall]);
    return {{"first_divergence", first.isEmpty() ? QJsonValue() : first},
            {"values", values},
            {"pairs", pairs},
            {"input_sets", static_cast<qint64>(comparison.sets)},
            {"unmatched", static_cast<qint64>(comparison.unmatched)},
            {"atol", comparison.tolerance.absolute},
            {"rtol", comparison.tolerance.relative},
            {"failed_thresholds", jsonList(failedGates)},
            {"warnings", jsonList(comparison.warnings)}};
}

} // namespace graft
