#include "app/cli/reports.h"
#include "app/cli/runner_options.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/jobs/placement_job.h"
#include "core/model/naming.h"
#include "core/model/topology.h"

namespace graft::cli {
namespace {

/// With a last row that says how many more there are.
void printFirstRows(const std::string& title, Rows rows, bool all) {
    constexpr std::size_t maxListed = 12;
    if (!all && rows.size() > maxListed) {
        const std::size_t more = rows.size() - maxListed;
        rows.resize(maxListed);
        rows.emplace_back(formatted("and {} more", more), "--all lists them");
    }
    printSection(title, rows);
}

Rows fallbackRows(const Placement& placement) {
    const Model& model = placement.model;
    Rows rows;
    for (const NodeId id : placement.placedNodes()) {
        if (!placement.fellBack(id) || callsLocalFunction(model, id))
            continue;
        const NodePlacement& place = placement.nodes[id];
        const std::string fix = place.fix.command ? formatted(" [fix: {}]", joinWords(place.fix.command(model))) : "";
        rows.emplace_back(
            describe(model, id),
            formatted("{}  {}{}", place.provider, place.reason.empty() ? "No reason is known." : place.reason, fix));
    }
    return rows;
}

void printPlacement(const Placement& placement, bool all) {
    const Model& model = placement.model;
    printLine(placement.summary());
    Rows partitions;
    for (const Partition& partition : placement.partitions) {
        std::string text = formatted("{}  {}", partition.provider, counted(partition.nodes.size(), "node"));
        if (!partition.nodes.empty())
            text += formatted(", from {} to {}", nodeReference(model, partition.nodes.front()),
                              nodeReference(model, partition.nodes.back()));
        partitions.emplace_back(std::to_string(partitions.size() + 1), text);
    }
    printFirstRows("Partitions", std::move(partitions), all);
    printFirstRows("Fell back", fallbackRows(placement), all);
    Rows copies;
    for (const CopiedValue& copy : placement.copies)
        copies.emplace_back(model.value(copy.value).name, formatted("{} to {}", copy.from, copy.to));
    printFirstRows("Copies", std::move(copies), all);
}

class PlacementSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "placement", "Show which provider takes each node, and why others fall back",
                          "  graft placement model.onnx --runtime .venv --provider QNN\n"
                          "  graft placement model.onnx --runtime .venv --provider CUDA --json");
        addModel(command, m_model);
        m_runtime.addPlacingTo(command);
        command.add_flag("--all", m_all, "List every partition, fallback and copy");
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        PlacementRequest request{session.open(m_model)};
        request.options = m_runtime.optionsFor(request.model, RuntimeOptions::Optimisation::All);
        const PlacementResult result = runJob(request, session.jobContext());
        if (m_json)
            printJson(result.toJson());
        else
            printPlacement(result.placement, m_all);
        return Fine;
    }

private:
    std::string m_model;
    RunnerOptions m_runtime;
    bool m_all = false;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> placementSubcommand() {
    return std::make_unique<PlacementSubcommand>();
}

} // namespace graft::cli
