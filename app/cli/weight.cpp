#include "app/cli/options.h"
#include "app/cli/subcommand.h"
#include "core/jobs/weight_job.h"
#include "core/model/naming.h"

namespace graft::cli {
namespace {

class WeightSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(program, "weight", "Write a weight into a file",
                                          "  graft weight model.onnx fc.weight -o weight.npy");
        addModel(command, m_model);
        command.add_option("WEIGHT", m_name, "Its name")->required();
        command.add_option("-o,--output", m_output, "A .npy, .pb or .csv file")->type_name("FILE")->required();
        command.add_option("--in", m_graph, "The body or function to look in")->type_name("GRAPH");
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        const Model model = session.open(m_model);
        const ValueId id = findValue(model, m_graph.empty() ? GraphId{} : findGraph(model, m_graph), m_name);
        const WeightResult result = runJob(WeightRequest{model, id, m_output}, session.jobContext());
        if (m_json)
            printJson(result.toJson());
        return Fine;
    }

private:
    std::string m_model;
    std::string m_name;
    std::string m_output;
    std::string m_graph;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> weightSubcommand() {
    return std::make_unique<WeightSubcommand>();
}

} // namespace graft::cli
