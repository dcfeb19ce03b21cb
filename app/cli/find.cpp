#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/base/words.h"
#include "core/jobs/find_job.h"
#include "core/model/naming.h"

namespace graft::cli {
namespace {

/// Each line can follow an edit command as its arguments.
void printMatches(const FindResult& result) {
    const Model& model = result.model;
    for (const std::vector<NodeId>& match : result.matches) {
        Words words;
        for (const NodeId id : match)
            words.push_back(nodeReference(model, id));
        if (const GraphId graph = model.node(match.front()).graph; graph != model.main())
            words.append_range(Words{"--in", graphPath(model, graph)});
        printLine(joinWords(words));
    }
}

class FindSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(program, "find", "List the places where nodes are wired as in an example",
                                          "  graft find model.onnx div erf add mul half");
        addModel(command, m_model);
        command.add_option("NODE", m_names, "The nodes of the example")->required();
        addJson(command, m_json);
        command.add_option("--in", m_graph, "The body or function to look in")->type_name("GRAPH");
        return command;
    }

    ExitCode run(Session& session) override {
        const Model model = session.open(m_model);
        GraphId graph = m_graph.empty() ? GraphId{} : findGraph(model, m_graph);
        std::vector<NodeId> example;
        for (const std::string& reference : m_names) {
            const NodeId id = findNode(model, graph, reference);
            graph = model.node(id).graph;
            if (!std::ranges::contains(example, id))
                example.push_back(id);
        }
        const FindResult result = runJob(FindRequest{model, example}, session.jobContext());
        if (m_json)
            printJson(result.toJson());
        else
            printMatches(result);
        return Fine;
    }

private:
    std::string m_model;
    std::vector<std::string> m_names;
    std::string m_graph;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> findSubcommand() {
    return std::make_unique<FindSubcommand>();
}

} // namespace graft::cli
