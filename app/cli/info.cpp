#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/groups/grouping.h"
#include "core/infer/costs.h"
#include "core/infer/summary.h"
#include "core/io/open.h"
#include "core/model/naming.h"
#include "core/model/type_text.h"

#include <onnx/onnx_pb.h>

#include <set>

namespace graft::cli {
namespace {

std::string domainName(const std::string& domain) {
    return domain.empty() ? "ai.onnx" : domain;
}

/// Inputs with a default are weights, and are left out.
std::vector<Port> interface(const Model& model, bool inputs) {
    const Graph& main = model.graph(model.main());
    std::vector<Port> ports = (inputs ? main.inputs : main.outputs).toVector();
    std::erase_if(ports, [&](const Port& port) { return inputs && model.value(port.value).isWeight(); });
    return ports;
}

QJsonObject infoJson(const Model& model, const Summary& summary) {
    const onnx::ModelProto& proto = *model.root().proto;
    const auto ports = [&model](bool inputs) {
        QJsonArray list;
        for (const Port& port : interface(model, inputs))
            list.append(valueJson(model.value(port.value).name, &port.info->type()));
        return list;
    };
    QJsonObject opsets;
    for (const onnx::OperatorSetIdProto& opset : proto.opset_import())
        opsets[json(domainName(opset.domain()))] = static_cast<qint64>(opset.version());
    QJsonObject metadata;
    for (const onnx::StringStringEntryProto& entry : proto.metadata_props())
        metadata[json(entry.key())] = json(entry.value());
    QJsonObject ops;
    for (const auto& [op, count] : summary.ops)
        ops[json(op)] = static_cast<qint64>(count);
    QJsonArray functions;
    QJsonArray bodies;
    for (const GraphId graph : model.graphs())
        if (graph != model.main())
            (model.graph(graph).function ? functions : bodies).append(json(graphPath(model, graph)));
    QJsonArray dataFiles;
    for (const std::string& file : summary.dataFiles)
        dataFiles.append(json(file));
    return {{"ir_version", static_cast<qint64>(proto.ir_version())},
            {"opsets", opsets},
            {"producer_name", json(proto.producer_name())},
            {"producer_version", json(proto.producer_version())},
            {"metadata", metadata},
            {"inputs", ports(true)},
            {"outputs", ports(false)},
            {"nodes", static_cast<qint64>(summary.nodes)},
            {"ops", ops},
            {"functions", functions},
            {"bodies", bodies},
            {"parameters", static_cast<qint64>(summary.parameters)},
            {"weight_bytes", static_cast<qint64>(summary.weightBytes)},
            {"data_files", dataFiles}};
}

void printInfoText(const Model& model, const Summary& summary, const Costs& costs) {
    const onnx::ModelProto& proto = *model.root().proto;
    Rows rows{
        {"IR version", std::to_string(proto.ir_version())},
        {"Opsets",
         joined(proto.opset_import(), ", ",
                [](const auto& opset) { return formatted("{} {}", domainName(opset.domain()), opset.version()); })},
        {"Producer", std::string(trimmed(proto.producer_name() + " " + proto.producer_version()))},
        {"Nodes", std::to_string(summary.nodes)},
        {"Bodies", summary.bodies > 0 ? std::to_string(summary.bodies) : ""},
        {"Functions", joined(model.root().functions, ", ", [&model](GraphId id) { return graphPath(model, id); })},
        {"Parameters", formatted("{} ({})", roundedCount(summary.parameters), byteSize(summary.weightBytes))},
        {"Data files", joined(summary.dataFiles, ", ")}};
    std::erase_if(rows, [](const auto& row) { return row.second.empty(); });
    rows.append_range(costRows(costs));
    printTable(rows, "");
    const auto section = [&rows](const std::string& title) { printSection(title, std::exchange(rows, {})); };
    rows.clear();
    for (const bool inputs : {true, false}) {
        for (const Port& port : interface(model, inputs))
            rows.emplace_back(model.value(port.value).name, typeText(&port.info->type()));
        section(inputs ? "Inputs" : "Outputs");
    }
    for (const onnx::StringStringEntryProto& entry : proto.metadata_props())
        rows.emplace_back(entry.key(), entry.value());
    section("Metadata");
    for (const auto& [op, count] : summary.ops)
        rows.emplace_back(op, std::to_string(count));
    section("Ops");
}

void warnOfMissingWeights(const Model& model) {
    std::set<std::string> causes;
    for (BlobId id{0}; id.index < model.blobCount(); ++id.index)
        if (!model.blob(id).file && causes.insert(model.blob(id).problem).second)
            printMessage("warning: " + model.blob(id).problem);
}

QJsonObject costsJson(const Costs& costs) {
    return {{"parameters", static_cast<qint64>(costs.parameters)},
            {"weight_bytes", static_cast<qint64>(costs.weightBytes)},
            {"flops", formulaJson(costs.flops)},
            {"activation_bytes", formulaJson(costs.outputBytes)},
            {"peak_activation_bytes", formulaJson(costs.peakBytes)},
            {"peak_is_bound", costs.peakIsBound},
            {"uncounted_nodes", static_cast<qint64>(costs.uncountedNodes)},
            {"unsized_values", static_cast<qint64>(costs.unsizedValues)}};
}

/// Named sets of nodes of the main graph.
using Parts = std::vector<std::pair<std::string, std::vector<NodeId>>>;

Parts nodeParts(const Model& model) {
    Parts parts;
    for (const NodeId id : model.nodes(model.main()))
        if (!model.node(id).is("Constant"))
            parts.push_back({nodeReference(model, id), {id}});
    return parts;
}

Parts groupParts(const Model& model) {
    const Grouping grouping(model, model.main());
    Parts parts;
    for (const GroupId id : grouping.inOrder())
        parts.emplace_back(grouping.group(id).key, grouping.nodesIn(id));
    return parts;
}

/// As a section of the text, or as the JSON that is returned.
QJsonArray reportParts(const Model& model, const Shapes& shapes, const Parts& parts, const std::string& title,
                       bool asJson) {
    QJsonArray list;
    Rows rows;
    for (const auto& [name, nodes] : parts) {
        const Costs costs = costsOf(model, shapes, nodes);
        if (asJson) {
            QJsonObject entry = costsJson(costs);
            entry["name"] = json(name);
            list.append(entry);
        } else {
            rows.emplace_back(name, formatted("Parameters {}; {}", roundedCount(costs.parameters),
                                              joined(costRows(costs), "; ",
                                                     [](const auto& row) { return row.first + " " + row.second; })));
        }
    }
    printSection(title, rows);
    return list;
}

class InfoSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "info", "Print a model's versions, inputs, outputs, ops, costs and requirements",
                          "  graft info model.onnx\n  graft info model.onnx --dim batch=1 --nodes --json");
        addModel(command, m_model);
        addDims(command, m_dims);
        command.add_flag("--nodes", m_nodes, "The costs of each node too");
        command.add_flag("--groups", m_groups, "The costs of each group too");
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Terminal& terminal) override {
        const Model model = openModel(m_model, terminal.start("Opening")).model;
        const Inferred inferred(model, m_dims);
        const Summary summary = summarise(model);
        const Costs costs = costsOf(model, inferred.tried, model.nodes(model.main()));
        QJsonObject report = m_json ? infoJson(model, summary) : QJsonObject();
        if (!m_json) {
            printInfoText(model, summary, costs);
            printRequirements(model, inferred.requirements);
        }
        if (m_groups)
            report["group_costs"] = reportParts(model, inferred.tried, groupParts(model), "Groups", m_json);
        if (m_nodes)
            report["node_costs"] = reportParts(model, inferred.tried, nodeParts(model), "Nodes", m_json);
        if (m_json) {
            report["costs"] = costsJson(costs);
            report["requirements"] = requirementsJson(model, inferred.requirements);
            printJson(report);
        }
        warnOfMissingWeights(model);
        inferred.warnOfBrokenRequirements(model);
        return Fine;
    }

private:
    std::string m_model;
    std::vector<std::string> m_dims;
    bool m_nodes = false;
    bool m_groups = false;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> infoSubcommand() {
    return std::make_unique<InfoSubcommand>();
}

} // namespace graft::cli
