#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/infer/symbols.h"
#include "core/jobs/info_job.h"
#include "core/model/naming.h"
#include "core/model/type_text.h"
#include <onnx/onnx_pb.h>

namespace graft::cli {
namespace {

void printFigures(const InfoResult& info) {
    const Model& model = info.model;
    const Summary& summary = info.summary;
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
    rows.append_range(costRows(info.costs));
    printTable(rows, "");
}

void printPorts(const std::string& title, const Model& model, const std::vector<Port>& ports) {
    Rows rows;
    for (const Port& port : ports)
        rows.emplace_back(model.value(port.value).name, typeText(&port.info->type()));
    printSection(title, rows);
}

void printCosts(const std::string& title, const InfoResult::NamedCosts& all) {
    Rows rows;
    for (const auto& [name, costs] : all) {
        std::string text = "Parameters " + roundedCount(costs.parameters);
        for (const auto& [figure, amount] : costRows(costs))
            text += formatted("; {} {}", figure, amount);
        rows.emplace_back(name, text);
    }
    printSection(title, rows);
}

void printInfo(const InfoResult& info) {
    printFigures(info);
    printPorts("Inputs", info.model, info.inputs);
    printPorts("Outputs", info.model, info.outputs);

    Rows metadata;
    for (const onnx::StringStringEntryProto& entry : info.model.root().proto->metadata_props())
        metadata.emplace_back(entry.key(), entry.value());
    printSection("Metadata", metadata);

    Rows ops;
    for (const auto& [op, count] : info.summary.ops)
        ops.emplace_back(op, std::to_string(count));
    printSection("Ops", ops);

    printRequirements(info.model, info.sized.requirements);
    if (info.groupCosts)
        printCosts("Groups", *info.groupCosts);
    if (info.nodeCosts)
        printCosts("Nodes", *info.nodeCosts);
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

    ExitCode run(Session& session) override {
        const Model model = session.open(m_model);
        const InfoRequest request{model, parseDimValues(model, m_dims), m_nodes, m_groups};
        const InfoResult info = runJob(request, session.jobContext());
        if (m_json)
            printJson(info.toJson());
        else
            printInfo(info);
        for (const std::string& cause : info.missingWeights)
            printMessage("warning: " + cause);
        warnOfBrokenRequirements(model, info.sized);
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
