#include "app/cli/reports.h"
#include "app/cli/subcommands.h"
#include "core/compare/comparison.h"
#include "core/io/open.h"
#include "core/model/naming.h"
#include "core/model/text.h"

namespace graft::cli {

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

QJsonObject comparisonJson(const Model& model, const Comparison& comparison) {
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
    QJsonArray warnings;
    for (const std::string& warning : comparison.warnings)
        warnings.append(json(warning));
    QJsonObject first =
        comparison.firstDivergence ? placeJson(model, comparison.values[*comparison.firstDivergence]) : QJsonObject();
    if (comparison.iteration)
        first["iteration"] = static_cast<qint64>(*comparison.iteration);
    if (comparison.insideCall)
        first["inside"] = placeJson(model, comparison.values[*comparison.insideCall]);
    return {{"first_divergence", first.isEmpty() ? QJsonValue() : first},
            {"values", values},
            {"pairs", pairs},
            {"input_sets", static_cast<qint64>(comparison.sets)},
            {"unmatched", static_cast<qint64>(comparison.unmatched)},
            {"atol", comparison.tolerance.absolute},
            {"rtol", comparison.tolerance.relative},
            {"warnings", warnings}};
}

std::string figuresText(const Discrepancy& found) {
    return formatted("{:>10}  {:>9.6f}  {:>9}", briefNumber(found.error), found.cosine, sqnrText(found.sqnr));
}

void printComparison(const Model& model, const Comparison& comparison, bool all) {
    constexpr std::size_t mostListed = 12;
    const std::string heading = formatted("{:>10}  {:>9}  {:>9}", "error", "cosine", "SQNR");
    const bool hasMeans = comparison.sets > 1;
    Rows rows{{"value", formatted("{}  {:>10}{}", heading, "own error", hasMeans ? "  mean error  mean SQNR" : "")}};
    std::size_t differing = 0;
    for (const ComparedValue& each : comparison.values) {
        const bool isListed = each.worst.isBeyondTolerance && ++differing <= mostListed;
        if (all || isListed || each.isOutput)
            rows.emplace_back(
                model.value(each.value).name,
                formatted(
                    "{}  {:>10}{}{}{}", figuresText(each.worst), each.own ? briefNumber(each.own->error) : "",
                    hasMeans ? formatted("  {:>10}  {:>9}", briefNumber(each.mean().error), sqnrText(each.mean().sqnr))
                             : "",
                    each.isOutput ? "  output" : "",
                    each.topOne.rows > 0 ? formatted(", top-1 {} of {}", each.topOne.agreeing, each.topOne.rows) : ""));
    }
    for (const std::string& sentence : comparison.findings(model))
        printLine(sentence);
    printSection(formatted("Beyond the tolerance: {} of {}.{}", differing, counted(comparison.values.size(), "value"),
                           rows.size() <= comparison.values.size() ? " --all lists each." : ""),
                 rows);
    rows = {{"pair on", heading}};
    for (const PairEffect& effect : comparison.pairs | std::views::take(all ? comparison.pairs.size() : mostListed))
        rows.emplace_back(model.value(model.node(effect.quantise).input(0)).name, figuresText(effect.onOutputs));
    if (!comparison.pairs.empty())
        printSection(
            formatted("The outputs with one of the {} left, the worst first", counted(comparison.pairs.size(), "pair")),
            rows);
}

} // namespace

ExitCode compare(const Arguments& arguments) {
    const Model model = openModel(arguments.model).model;
    const CompareOptions options{inputSpecOf(model, arguments),
                                 runtimeOptionsOf(model, arguments),
                                 budgetOf(arguments),
                                 {arguments.atol, arguments.rtol}};
    const auto rivals =
        std::ranges::count(std::array{!arguments.otherModel.empty(), arguments.optimised, arguments.quantised}, true);
    if (rivals > 1 || (rivals == 0 && options.runtime.engine.kind == Engine::Kind::Ort))
        fail("Say what to compare the model with: a second model, --optimised, --quantised or --engine onednn.");
    if (rivals == 1 && !arguments.engineNodes.empty())
        fail("--engine-node goes only with comparing a model with itself on the engine.");
    if (!arguments.optimised && options.runtime != options.runtime.unoptimised())
        fail("Models are compared node by node, so --optimisation goes only with --optimised.");
    const Comparison comparison = rivals == 0           ? compareWithEngine(model, options)
                                  : arguments.optimised ? compareWithOptimised(model, options)
                                  : arguments.quantised
                                      ? compareWithUnquantised(model, options)
                                      : compareModels(model, openModel(arguments.otherModel).model, options);
    for (const std::string& warning : comparison.warnings)
        printMessage("warning: " + warning);
    if (arguments.json)
        printJson(comparisonJson(model, comparison));
    else
        printComparison(model, comparison, arguments.all);
    return comparison.firstDivergence ? Found : Fine;
}

} // namespace graft::cli
