#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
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

class ShapesSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(program, "shapes", "Print the inferred type and shape of every value",
                                          "  graft shapes model.onnx\n  graft shapes model.onnx --dim batch=4 --json");
        addModel(command, m_model);
        addDims(command, m_dims);
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Terminal& terminal) override {
        const Model model = openModel(m_model, terminal.start("Opening")).model;
        const Inferred inferred(model, m_dims);
        QJsonArray values;
        for (const GraphId graph : model.graphs()) {
            const std::string path = graph == model.main() ? "" : graphPath(model, graph);
            Rows rows;
            for (const ValueId id : valuesOf(model, graph)) {
                if (!m_json) {
                    rows.emplace_back(model.value(id).name, typeText(inferred.tried.type(id)));
                    continue;
                }
                QJsonObject entry = valueJson(model.value(id).name, inferred.tried.type(id));
                if (!path.empty())
                    entry["graph"] = json(path);
                values.append(entry);
            }
            if (!path.empty() && !m_json)
                printLine("In " + path + ":");
            printTable(rows, path.empty() ? "" : "  ");
        }
        QJsonObject symbols;
        for (const Symbol& symbol : inputSymbols(model))
            symbols[json(symbol.name)] =
                QJsonObject{{"input", json(model.value(symbol.input).name)}, {"axis", symbol.axis}};
        if (m_json)
            printJson({{"values", values},
                       {"symbols", symbols},
                       {"requirements", requirementsJson(model, inferred.requirements)}});
        else
            printRequirements(model, inferred.requirements);
        inferred.warnOfBrokenRequirements(model);
        return Fine;
    }

private:
    std::string m_model;
    std::vector<std::string> m_dims;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> shapesSubcommand() {
    return std::make_unique<ShapesSubcommand>();
}

} // namespace graft::cli
