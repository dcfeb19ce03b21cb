// The subcommands that pick parts out of a model.

#include "app/cli/subcommands.h"
#include "core/edit/words.h"
#include "core/io/datum_files.h"
#include "core/io/open.h"
#include "core/model/naming.h"
#include "core/rewrite/constants.h"
#include "core/rewrite/patterns.h"

#include <QJsonArray>
#include <QJsonObject>

namespace graft::cli {

ExitCode find(const Arguments& arguments) {
    const Model model = openModel(arguments.model).model;
    GraphId graph = arguments.graph.empty() ? GraphId{} : findGraph(model, arguments.graph);
    std::vector<NodeId> example;
    for (const std::string& reference : arguments.names) {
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
        if (!arguments.json)
            printLine(joinWords(words));
    }
    if (arguments.json)
        printJson({{"matches", matches}});
    return Fine;
}

ExitCode weight(const Arguments& arguments) {
    const Model model = openModel(arguments.model).model;
    const ValueId id = findValue(model, arguments.graph.empty() ? GraphId{} : findGraph(model, arguments.graph),
                                 arguments.names.front());
    writeTensorFile(arguments.output, loadConstant(model, id), model.value(id).name);
    return Fine;
}

} // namespace graft::cli
