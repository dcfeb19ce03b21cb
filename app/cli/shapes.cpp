#include "app/cli/reports.h"
#include "app/cli/subcommands.h"
#include "core/io/open.h"
#include "core/model/naming.h"
#include "core/model/type_text.h"

namespace graft::cli {
namespace {

/// Inputs, weights, then node outputs in file order.
std::vector<ValueId> valuesOf(const Model& model, GraphId graph) {
    std::vector<ValueId> values;
    for (const Port& input : model.graph(graph).inputs)
        values.push_back(input.value);
    for (const ValueId weight : model.graph(graph).initializers)
        if (!model.isInput(weight))
            values.push_back(weight);
    for (const NodeId node : model.nodes(graph))
        values.append_range(model.node(node).outputs);
    std::erase(values, ValueId{});
    return values;
}

} // namespace

ExitCode shapes(const Arguments& arguments) {
    const Model model = openModel(arguments.model).model;
    const Inferred inferred(model, arguments.dims);
    QJsonArray values;
    for (const GraphId graph : model.graphs()) {
        const std::string path = graph == model.main() ? "" : graphPath(model, graph);
        Rows rows;
        for (const ValueId id : valuesOf(model, graph)) {
            if (!arguments.json) {
                rows.emplace_back(model.value(id).name, typeText(inferred.tried.type(id)));
                continue;
            }
            QJsonObject entry = valueJson(model.value(id).name, inferred.tried.type(id));
            if (!path.empty())
                entry["graph"] = json(path);
            values.append(entry);
        }
        if (!path.empty() && !arguments.json)
            printLine("In " + path + ":");
        printTable(rows, path.empty() ? "" : "  ");
    }
    QJsonObject symbols;
    for (const Symbol& symbol : inputSymbols(model))
        symbols[json(symbol.name)] =
            QJsonObject{{"input", json(model.value(symbol.input).name)}, {"axis", symbol.axis}};
    if (arguments.json)
        printJson({{"values", values},
                   {"symbols", symbols},
                   {"requirements", requirementsJson(model, inferred.requirements)}});
    else
        printRequirements(model, inferred.requirements);
    inferred.warnOfBrokenRequirements(model);
    return Fine;
}

} // namespace graft::cli
