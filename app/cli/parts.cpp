// The subcommands that pick parts out of a model.

#include "app/cli/options.h"
#include "app/cli/subcommand.h"
#include "core/base/words.h"
#include "core/io/datum_files.h"
#include "core/io/open.h"
#include "core/model/naming.h"
#include "core/rewrite/patterns.h"
#include "core/surgery/constants.h"

#include <QJsonArray>
#include <QJsonObject>

namespace graft::cli {
namespace {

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

    ExitCode run(Terminal& terminal) override {
        const Model model = openModel(m_model, terminal.start("Opening")).model;
        GraphId graph = m_graph.empty() ? GraphId{} : findGraph(model, m_graph);
        std::vector<NodeId> example;
        for (const std::string& reference : m_names) {
            const NodeId id = findNode(model, graph, reference);
            graph = model.node(id).graph;
            if (!std::ranges::contains(example, id))
                example.push_back(id);
        }
        const Pattern pattern(model, example);
        QJsonArray matches;
        for (const Match& match : pattern.findAll()) {
            const GraphId where = model.node(match.nodes.begin()->second).graph;
            Words words;
            QJsonArray nodes;
            for (const NodeId id : pattern.example().nodes)
                nodes.append(QString::fromStdString(words.emplace_back(nodeReference(model, match.nodes.at(id)))));
            matches.append(QJsonObject{{"graph", QString::fromStdString(graphPath(model, where))}, {"nodes", nodes}});
            if (where != model.main())
                words.append_range(Words{"--in", graphPath(model, where)});
            if (!m_json)
                printLine(joinWords(words));
        }
        if (m_json)
            printJson({{"matches", matches}});
        return Fine;
    }

private:
    std::string m_model;
    std::vector<std::string> m_names;
    std::string m_graph;
    bool m_json = false;
};

class WeightSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(program, "weight", "Write a weight into a file",
                                          "  graft weight model.onnx fc.weight -o weight.npy");
        addModel(command, m_model);
        command.add_option("WEIGHT", m_name, "Its name")->required();
        command.add_option("-o,--output", m_output, "A .npy, .pb or .csv file")->type_name("FILE")->required();
        command.add_option("--in", m_graph, "The body or function to look in")->type_name("GRAPH");
        return command;
    }

    ExitCode run(Terminal& terminal) override {
        const Model model = openModel(m_model, terminal.start("Opening")).model;
        const ValueId id = findValue(model, m_graph.empty() ? GraphId{} : findGraph(model, m_graph), m_name);
        writeTensorFile(m_output, loadConstant(model, id), model.value(id).name);
        return Fine;
    }

private:
    std::string m_model;
    std::string m_name;
    std::string m_output;
    std::string m_graph;
};

} // namespace

std::unique_ptr<Subcommand> findSubcommand() {
    return std::make_unique<FindSubcommand>();
}

std::unique_ptr<Subcommand> weightSubcommand() {
    return std::make_unique<WeightSubcommand>();
}

} // namespace graft::cli
